import json
import subprocess
import sys

import pytest

from harness import ROOT


def histogram(run, name):
    (series,) = run.series(name)
    return series["stats"]


@pytest.mark.alone
@pytest.mark.parametrize("ending", ["exit", "reset"])
def test_regions_inside_a_kernel(launch, program, ending):
    run = launch(program("regions.cu"), ending).finish()
    for launched, count in [("eager", 200 * 100), ("graph", 300 * 100)]:
        for region, length in [("first", 50000), ("second", 100000)]:
            stats = histogram(run, f"{launched}_{region}")
            print(f"\n{launched} {region}: {stats['count']} x {stats['mean']:.0f} ns", end="")
            assert (stats["count"], sum(stats["counts"])) == (count, count)
            assert stats["mean"] == pytest.approx(length, rel=0.05)
    assert histogram(run, "warps")["count"] == 12

    times = run.values("cuda_kernels_nanoseconds")
    print(f"\nwith probes {times['two_probed'] / times['two_plain'] - 1:+.2%}")
    assert times["two_probed"] < 1.02 * times["two_plain"]
    assert run.samples("cuda_sync_nanoseconds") == {"context": 1}
    assert run.samples("cuda_memcpy_nanoseconds") == {}
    assert (run.losses(), run.messages()) == ({}, [])


def test_the_example_of_the_manual(launch, program):
    run = launch(program(ROOT / "examples/kernel_probes.cu")).finish()
    assert histogram(run, "demo_mix_nanoseconds")["count"] == 6400
    assert histogram(run, "demo_squash_nanoseconds")["mean"] > 0


@pytest.mark.alone
def test_nvtx_ranges_agree_with_torch_profiler(launch, program):
    pytest.importorskip("nvtx")
    command = [sys.executable, program("ranges.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    reference = subprocess.Popen([*command, "--torch-profiler"], **pipes)
    run = launch(*command, options=["--nvtx"]).finish(seconds=200)
    expected = json.loads(reference.communicate()[0].splitlines()[-1])
    ours = run.values("nvtx_gpu_nanoseconds")
    print(f"\nours {ours}; torch.profiler {expected}")
    assert {name: ours[name] for name in expected} == pytest.approx(expected, rel=0.05)
    assert run.samples("nvtx_ranges_nanoseconds").items() >= {("attention", 100), ("mlp", 100)}
    assert run.losses() == {}
