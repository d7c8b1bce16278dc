"""Probes on the host and in device memory, as /signals shows them."""

import pytest

from fake_cuda import printed_pids, step

pytest_plugins = ["fake_cuda"]

LARGEST = 2**64 - 1


def stats(signals, name, **tags):
    (series,) = signals.series(name, **tags)
    return series["stats"]


@pytest.mark.sanitized
def test_all_four_kinds_are_read_live_and_at_exit_without_cuda(cuda):
    run = cuda(
        "pid ; add jobs 3 ; set depth 2.5 ; observe size 1000 count=2 ; observe unused 1 count=0",
        "frame phases load 7 ; frame phases run 9",
        env={"RANK": "3"},
    )
    live = run.signals_when(lambda s: s.values("phases") == {"load": 7, "run": 9})
    (pid,) = printed_pids(run)
    assert live.series("jobs")[0]["tags"] == {"process.pid": str(pid), "process.rank": "3"}
    assert (live.number("jobs"), live.number("depth")) == (3, 2.5)
    assert run.tell("pause").returncode == 0

    run.send("add jobs 4 ; set depth -1 ; observe size 1000000 ; frame phases load 1")
    saved = run.finish()
    assert (saved.number("jobs"), saved.number("depth")) == (7, -1)
    assert stats(saved, "size") == {
        **{"count": 3, "sum": 1002000, "min": 1000, "max": 1000000, "mean": 334000},
        **{"p50": 1023, "p95": 1048575, "bins": [1023, 1048575], "counts": [2, 1]},
    }
    assert saved.values("phases") == {"load": 8, "run": 9}
    assert saved.samples("phases") == {"load": 2, "run": 1}
    assert saved.series("unused") == []
    assert [m["name"] for m in saved["metrics"] if m["name"].startswith(("cuda_", "nvtx_"))] == []
    assert saved.losses() == {}


@pytest.mark.sanitized
def test_threads_that_record_while_they_are_read_lose_nothing(cuda):
    saved = cuda(
        "threads 4 { repeat 120 { observe size 5 count=100 ; add jobs 1 ; scope { sleep 10 } } }"
    ).finish()
    assert (stats(saved, "size")["sum"], stats(saved, "size")["counts"]) == (240000, [48000])
    assert saved.number("jobs") == stats(saved, "scope_nanoseconds")["count"] == 480
    assert stats(saved, "scope_nanoseconds")["min"] >= 10**7


@pytest.mark.sanitized
def test_a_bad_value_or_name_affects_only_itself(cuda):
    saved = cuda(
        f"set broken nan ; set endless inf ; add {'x' * 126}é 1 ; frame phases {'y' * 126}é 2",
        "add cuda_memcpy_bytes 5 ; add sound 3",
    ).finish()
    assert stats(saved, "broken") == stats(saved, "endless") == {"value": None}
    assert saved.number("x" * 126 + "\ufffd") == 1
    assert saved.values("phases") == {"y" * 126 + "\ufffd": 2}
    assert (saved.number("sound"), saved.number("cuda_memcpy_bytes")) == (3, None)
    assert saved.losses() == {"probe_value": 2, "probe_name": 2}
    assert sum("the probe cuda_memcpy_bytes is ignored" in m for m in saved.messages()) == 1


def test_what_finds_no_room_is_counted(cuda):
    saved = cuda(
        "frame phases f 1 distinct=253 ; add c 1 distinct=4100 ; repeat 9 { scope { } } ; add c0 1",
        "fork 1 { kernel k }",
    ).finish()
    assert saved.values("phases") == {f"f{i}": 1 for i in range(250)}
    assert [saved.number(name) for name in ("c0", "c4094", "c4095")] == [2, 1, None]
    assert saved.number("graphsignal_probe_dropped_instruments") == 5 + 1
    assert saved.losses() == {"probe_limit": 3}


@pytest.mark.sanitized
def test_values_near_the_limit_stay_exact(cuda):
    saved = cuda(
        f"add jobs {LARGEST} ; observe size {LARGEST} ; observe zero 0 ; frame phases f {LARGEST}"
    ).finish()
    assert saved.number("jobs") == saved.values("phases")["f"] == LARGEST
    size = stats(saved, "size")
    assert [size["sum"], size["min"], size["max"], *size["bins"]] == [LARGEST] * 4
    assert (stats(saved, "zero")["count"], stats(saved, "zero")["max"]) == (1, 0)
    assert saved.losses() == {}


# Not sanitized: ASan's allocator can hang in a child that was forked beside a thread.
def test_workers_forked_after_a_probe_report_only_their_own(cuda):
    run = cuda("add before 5 ; fork 2 { pid ; add own 2 ; kernel k count=3 } ; add before 1")
    saved = run.finish()
    assert stats(saved, "before") == {"total": 6}
    for pid in printed_pids(run):
        assert (saved.number("own", pid=pid), saved.kernels(pid=pid)) == (2, {"k": 3})
    assert (saved.number("own"), saved.losses()) == (4, {})


def test_a_child_forked_after_cuda_leaves_the_parents_probes_alone(cuda):
    saved = cuda("kernel k ; add jobs 5 ; fork 2 { add jobs 100 ; add own 1 }").finish()
    assert (saved.number("jobs"), saved.number("own"), saved.losses()) == (5, None, {})


@pytest.mark.sanitized
def test_device_blocks_are_read_without_showing_in_the_totals(cuda):
    run = cuda(
        "observe-on-gpu a 1000 distinct=130 ; observe-on-gpu b 7 device=1",
        "copy device_to_host bytes=2088 ; wait stream",
        env={"FAKE_CUDA_GPUS": "0,1"},
    )
    run.signals_when(lambda s: s.series("a129") and s.series("b"))
    run.send("observe-on-gpu b 9 device=1")
    saved = run.finish()
    assert [stats(saved, f"a{i}")["sum"] for i in range(130)] == [1000] * 130
    assert (stats(saved, "b")["count"], stats(saved, "b")["sum"]) == (2, 16)
    assert saved.samples("cuda_memcpy_nanoseconds") == {"device_to_host": 1}
    assert saved.samples("cuda_sync_nanoseconds") == {"stream": 1}
    assert saved.losses() == {}


@pytest.mark.sanitized
def test_a_reset_keeps_the_last_values_although_the_address_is_reused(cuda):
    saved = cuda("observe-on-gpu old 5 ; reset ; observe-on-gpu new 900").finish()
    assert (stats(saved, "old")["sum"], stats(saved, "new")["sum"]) == (5, 900)


def test_without_cupti_device_blocks_are_read_at_exit_alone(cuda):
    run = cuda(options=["--paused"])
    step(run, "observe-on-gpu inside 5 ; add later 1")
    assert run.signals_when(lambda s: s.number("later")).series("inside") == []
    assert stats(run.finish(), "inside")["sum"] == 5
