"""The modes that work in windows rank a decoder's kernels as node mode does."""

import os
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
    sample = decode(launch, float(os.environ.get("SAMPLE_SECONDS", "120")), "--sample=1")

    found = {"auto": auto.values(INSIDE), "sample": sample.values("cuda_kernels_nanoseconds")}
    errors = {
        mode: max(abs(shares(times).get(name, 0) - node[name]) for name in top)
        for mode, times in found.items()
    }
    coverage = sample.number("cuda_trace_coverage")
    print(f"\nlargest error in points: {errors}; coverage {coverage:.4f}")
    print(f"lost: auto {auto.losses()}, sample {sample.losses()}")
    assert max(errors.values()) < 2
    assert 0.005 < coverage < 0.015
