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
    auto = decode(launch, 4, "--cuda-graph-trace=auto")
    error = max(abs(shares(auto.values(INSIDE)).get(name, 0) - node[name]) for name in top)
    print(f"\nlargest error {error:.2f} points; lost {auto.losses()}, {auto.lost_detail()} details")
    assert error < 2
