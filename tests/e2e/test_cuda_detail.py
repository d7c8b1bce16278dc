"""Busy time, percentiles, variants, copies by host memory, and waits in progress."""

import os
import signal
import time

import pytest

import fake_cuda
from fake_cuda import step
from harness import wait_for

pytest_plugins = ["fake_cuda"]

BUSY = "cuda_device_busy_nanoseconds"
KERNEL_TIME = "cuda_device_kernel_nanoseconds"
GAPS = "cuda_device_idle_gap_nanoseconds"
OPEN_WAIT = "cuda_sync_in_progress_nanoseconds"


def stats(signals, name, tags=None):
    (series,) = signals.series(name, tags)
    return series["stats"]


def frames(signals, name="cuda_kernels_nanoseconds"):
    return {frame["name"]: frame for frame in stats(signals, name)["frames"]}


def at(base, start, end, work="kernel k"):
    return f"{work} start={base + start} end={base + end}"


@pytest.mark.sanitized
def test_busy_time_is_the_union_of_work_that_comes_late_and_out_of_order(cuda):
    base = time.time_ns() + 3600 * 10**9  # Nothing can be settled before the end.
    early = [at(base, 10_000, 12_000), at(base, 2_000_000, 2_000_500), "flush"]
    run = cuda(*early, env={"FAKE_CUDA_GPUS": "0,1"})
    run.signals_when(lambda s: s.kernels() == {"k": 2})
    for line in (
        at(base, 0, 5000),
        at(base, 1000, 2000),
        at(base, 4000, 9000),
        at(base, 12_000, 13_000),
        at(base, 20_000, 90_000, "copy host_to_device"),
        at(base, 0, 700, "kernel k device=1"),
    ):
        run.send(line)
    saved = run.finish()

    first, second = ({"device.uuid": fake_cuda.gpu_uuid(index)} for index in (0, 1))
    assert stats(saved, BUSY, first) == {"total": 12_500}
    assert stats(saved, KERNEL_TIME, first) == {"total": 14_500}
    assert stats(saved, GAPS, first) == {
        "count": 2,
        "sum": 1_988_000,
        "min": 1000,
        "max": 1_987_000,
        "mean": 994_000,
        "p50": 1023,
        "p95": 2_097_151,
        "bins": [1023, 2_097_151],
        "counts": [1, 1],
    }
    assert stats(saved, BUSY, second) == {"total": 700}
    unknown = dict.fromkeys(["min", "max", "mean", "p50", "p95", "bins", "counts"])
    assert stats(saved, GAPS, second) == {"count": 0, "sum": 0, **unknown}
    assert saved.lost_detail() == 0


def test_work_from_before_what_is_settled_makes_busy_time_a_lower_bound(cuda):
    base = time.time_ns() - 10**9
    run = cuda(at(base, 5000, 6000))
    run.signals_when(lambda s: s.number(BUSY) == 1000)
    run.send(at(base, 0, 300))
    saved = run.finish()
    assert stats(saved, BUSY) == {"total": 1000, "lower_bound": True, "missed": 1}
    assert stats(saved, KERNEL_TIME) == {"total": 1300}
    assert saved.lost_detail() == 1


def test_a_lost_record_makes_busy_time_a_lower_bound(cuda):
    saved = cuda("kernel k ns=400 ; kernel k start=9 end=5").finish()
    assert stats(saved, BUSY) == {"total": 400, "lower_bound": True, "missed": 1}


def test_an_overflowing_ring_costs_detail_alone_and_is_counted(cuda):
    run = cuda("kernel first ns=10")
    run.signals_when(lambda s: s.number(BUSY) == 10)
    children = f"/proc/{run.process.pid}/task/{run.process.pid}/children"
    with open(children) as listing:
        sidecar = int(listing.read().split()[-1])
    os.kill(sidecar, signal.SIGSTOP)
    try:
        step(run, "kernel k ns=10 count=70000 ; flush")
    finally:
        os.kill(sidecar, signal.SIGCONT)
    saved = run.finish()
    lost = 70_000 - 65_536
    assert saved.kernels() == {"first": 1, "k": 70_000}
    assert saved.lost_detail() == lost
    assert stats(saved, BUSY) == {"total": 655_370, "lower_bound": True, "missed": lost}


def test_a_pause_is_not_an_idle_gap(cuda):
    run = cuda("kernel k ns=500", options=["--cuda-graph-trace=node"])
    run.signals_when(lambda s: s.number(BUSY) == 500)
    assert run.tell("pause").returncode == 0
    time.sleep(1.5)
    assert run.tell("resume").returncode == 0
    run.send("kernel k ns=500")
    saved = run.finish()
    assert saved.number(BUSY) == 1000
    assert stats(saved, GAPS)["count"] == 0


@pytest.mark.sanitized
def test_one_slow_launch_shows_and_shapes_have_their_own_times(cuda):
    run = cuda(
        "kernel _Z3addPf ns=1000 count=9800 grid=8 ; kernel _Z3addPf ns=50000 count=199 grid=64",
        "kernel _Z3addPf ns=7000000 grid=64",
    )
    run.signals_when(lambda s: s.kernels() == {"_Z3addPf": 10_000})
    assert frames(run.signals())["_Z3addPf"].keys() == {"name", "value", "samples"}

    add = frames(run.signals("?readable=1"))["_Z3addPf"]
    assert (add["short_name"], add["min"], add["max"]) == ("add", 1000, 7_000_000)
    assert {"category", "library"} <= add.keys()
    assert add["p50"] == pytest.approx(1000, rel=0.016)
    assert add["p99"] == pytest.approx(50_000, rel=0.016)
    assert add["percentile_samples"] == 10_000
    assert [(v["name"], v["samples"], v["min"]) for v in add["variants"]] == [
        ("grid=64x1x1 block=1x1x1 registers=0 shared=0", 200, 50_000),
        ("grid=8x1x1 block=1x1x1 registers=0 shared=0", 9800, 1000),
    ]
    assert frames(run.finish())["_Z3addPf"]["durations"] == [992, 9800, 49_152, 199, 6_946_816, 1]


def test_copies_split_by_host_memory_and_graphs_show_their_nodes(cuda):
    run = cuda(
        "copy host_to_device bytes=4000 ns=2000 pageable=1 count=3",
        "copy host_to_device bytes=4000 ns=200 pinned=1",
        "graph 0 { kernel a count=2 } ; replay 0",
    )
    run.signals_when(lambda s: s.graphs())
    signals = run.signals("?readable=1")
    variants = frames(signals, "cuda_memcpy_nanoseconds")["host_to_device"]["variants"]
    assert [(v["name"], v["bytes"], v["bytes_per_second"]) for v in variants] == [
        ("pageable", 12_000, 2 * 10**9),
        ("pinned", 4000, 20 * 10**9),
    ]
    (graph,) = frames(signals, "cuda_graphs_nanoseconds").values()
    assert [(node["name"], node["samples"]) for node in graph["contents"]] == [("a", 2)]


def test_a_wait_shows_while_it_lasts(cuda):
    run = cuda("kernel k slow=1 ns=900000000 ; wait stream")
    hung = cuda("kernel k slow=1 ns=900000000000 ; wait context")
    wait_for(lambda: (hung.signals().number(OPEN_WAIT, kind="context") or 0) > 5 * 10**8)
    run.signals_when(lambda s: s.samples("cuda_sync_nanoseconds") and not s.series(OPEN_WAIT))
