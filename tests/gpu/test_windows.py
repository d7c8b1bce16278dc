"""Auto mode ranks a decoder's kernels as node mode does."""

import time

import pytest

INSIDE = "cuda_graph_kernels_nanoseconds"


def decode(launch, seconds, *options):
    import setups

    run = launch(*setups.torch_worker(["graph"]), options=options)
    run.await_output("@", seconds=120)
    run.send(f"graph 1 {time.monotonic_ns() + int(seconds * 1e9)}")
    return run.finish(seconds=seconds + 60)


def shares(times):
    return {name: 100 * value / sum(times.values()) for name, value in times.items()}


@pytest.mark.alone
def test_the_top_ten_shares_agree_with_node_mode(launch):
    pytest.importorskip("torch")
    node = shares(decode(launch, 4, "--cuda-graph-trace=node").values("cuda_kernels_nanoseconds"))
    top = sorted(node, key=node.get)[-10:]
    auto = decode(launch, 30, "--cuda-graph-trace=auto")
    error = max(abs(shares(auto.values(INSIDE)).get(name, 0) - node[name]) for name in top)
    print(f"\nlargest error {error:.2f} points; lost {auto.losses()}, {auto.lost_detail()} details")
    assert error < 2


@pytest.mark.alone
def test_graphs_that_were_opened_spoil_no_later_time(launch, program):
    """Each goes on writing into CUPTI's buffers on the GPU, which eager kernels share."""
    windows = {"GRAPHSIGNAL_WINDOW_MS": "5", "GRAPHSIGNAL_PERIOD_MS": "60"}
    run = launch(program("graphs.cu"), "many", options=["--cuda-graph-trace=auto"], env=windows)
    saved = run.finish()
    eager, inside, whole = (
        saved.series(name)[0]["stats"]["frames"][0]
        for name in ("cuda_kernels_nanoseconds", INSIDE, "cuda_graphs_nanoseconds")
    )
    print("", *(f"{f['samples']} of {f['min']} to {f['max']} ns" for f in (eager, inside, whole)))
    assert (eager["samples"], whole["samples"], saved.losses()) == (4000000, 20000, {})
    assert inside["value"] / inside["samples"] == pytest.approx(20000, rel=0.05)
    assert whole["value"] / whole["samples"] == pytest.approx(3 * 20000, rel=0.15)
    assert eager["value"] / eager["samples"] < 1.5 * eager["min"]
