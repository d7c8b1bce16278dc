"""CUPTI fails, or another tool takes it: the workload goes on, and the user is told."""

import time

import pytest

from fake_cuda import printed_pids, step
from harness import peak_mib, says

pytest_plugins = ["fake_cuda"]

TAKEN = "another tool"
STOPPED = "holds back too many records"
# More than the library's pool of buffers holds, its reserve included.
FLOOD = 3_000_000
POOL_MIB = 256


@pytest.mark.parametrize(
    "takeover", ["take-buffers", "disable kernel", "finalize", "fault foreign-buffer"]
)
def test_a_takeover_is_noticed_and_the_totals_stay(cuda, takeover):
    run = cuda("kernel add count=3")
    run.signals_when(lambda s: s.kernels() == {"add": 3})
    step(run, takeover)
    run.send("background { repeat 6000 { kernel later ; sleep 10 } }")
    kernels = run.signals_when(says(TAKEN)).kernels()
    assert kernels["add"] == 3
    assert "foreign" not in kernels
    losses = run.finish().losses()
    assert (losses.pop("unflushed"), set(losses) - {"dropped"}) == (1, set())


@pytest.mark.sanitized
def test_a_takeover_that_keeps_one_of_our_buffers_is_noticed(cuda):
    run = cuda(
        "init ; fault keep-buffers ; kernel add ; take-buffers ; fault keep-buffers count=0",
        "background { repeat 6000 { kernel later count=20 ; sleep 10 } }",
    )
    assert run.signals_when(says(TAKEN)).kernels() == {}
    run.finish()


@pytest.mark.parametrize(
    "lull",
    [
        "sleep 4500",
        "repeat 45 { graph 0 { kernel captured count=20 } ; sleep 100 }",
        "repeat 2 { sleep 2300 ; kernel rare }",
        "kernel long ns=3500000000 slow=1 ; repeat 30 { kernel queued ; sleep 100 } ; "
        "wait stream ; sleep 1500",
    ],
    ids=["idle", "capturing", "rare-launches", "held-back"],
)
def test_a_lull_is_not_mistaken_for_a_takeover(cuda, lull):
    saved = cuda("kernel add", lull, "kernel add").finish()
    assert not says(TAKEN)(saved)
    assert saved.kernels()["add"] == 2
    assert saved.losses() == {}


@pytest.mark.sanitized
def test_a_fatal_error_is_reported_as_such(cuda):
    run = cuda("kernel add ; flush ; fault fatal-error ; kernel add")
    run.signals_when(says("fatal error, so the CUDA totals no longer rise: a scripted failure"))
    saved = run.finish()
    assert saved.kernels() == {"add": 1}
    assert not says(TAKEN)(saved)


def test_records_that_find_no_buffer_are_counted(cuda):
    run = cuda(options=["--cuda-graph-trace=node"])
    step(run, "pid ; init ; fault keep-buffers ; kernel add count=2000000")
    assert peak_mib(*printed_pids(run)) < POOL_MIB + 32
    run.send("fault keep-buffers count=0")
    saved = run.finish()
    assert saved.losses() == {"dropped": 2000000 - saved.kernels()["add"]}


@pytest.mark.parametrize("ends_at_once", [False, True])
def test_a_backlog_that_only_the_dropped_records_show_is_told(cuda, ends_at_once):
    """On an H200, CUPTI gave 1.24 million of 4 million, and counted only these as dropped."""
    run = cuda("kernel add ; fault drop count=1959775", options=["--cuda-graph-trace=node"])
    if not ends_at_once:
        run.signals_when(says(STOPPED))
    saved = run.finish()
    assert says(STOPPED)(saved)
    assert saved.losses()["dropped"] == 1959775


@pytest.mark.parametrize(
    ("mode", "work"),
    [
        ("node", "kernel add count=10000"),
        ("graph", "kernel add count=10000"),
        ("graph", "replay 0 count=40000"),
    ],
)
def test_an_old_cupti_that_keeps_buffers_is_turned_off_and_never_declined(cuda, mode, work):
    run = cuda(
        "graph 0 { kernel inside } ; fault keep-buffers",
        f"repeat {FLOOD // 10000} {{ {work} ; sleep 8 }}",
        major=12,
        options=["--cuda-graph-trace", mode],
        env={"FAKE_CUPTI_VERSION": "26"},
    )
    assert says(STOPPED)(run.finish())


@pytest.mark.parametrize(("mode", "paused"), [("graph", False), ("graph", True), ("node", False)])
@pytest.mark.parametrize("launcher", ["repeat 1", "threads 1"])
def test_tracing_stops_before_an_endless_kernel_fills_the_gpus_buffers(
    cuda, launcher, mode, paused
):
    run = cuda("graph 0 { kernel inside }", options=["--cuda-graph-trace", mode])
    step(run, f"{launcher} {{ kernel endless ns=100000000000 slow=1 }}")
    assert not paused or run.tell("pause").returncode == 0
    run.send("repeat 900 { replay 0 count=4000 ; sleep 10 }")
    assert says(STOPPED)(run.finish())


@pytest.mark.sanitized
def test_tracing_stops_in_time_although_a_flush_hangs(cuda):
    run = cuda(
        "graph 0 { kernel inside } ; fault hang-flush ; kernel endless ns=100000000000 slow=1"
    )
    run.send("sleep 1500 ; repeat 180 { replay 0 count=20000 ; sleep 5 }")
    # Under ThreadSanitizer these replays need half a minute of a core, which other tests share.
    assert says(STOPPED)(run.finish(seconds=240))


@pytest.mark.sanitized
def test_a_flush_that_hangs_delays_the_exit_only_briefly(cuda):
    run = cuda()
    step(run, "kernel add ; flush ; fault hang-flush ; kernel add")
    began = time.monotonic()
    run.send("exit 7")
    saved = run.finish(7)
    # The promise is 2 s; the rest is for a loaded machine.
    assert time.monotonic() - began < 10
    assert saved.kernels() == {"add": 1}
    assert saved.losses() == {"unflushed": 1}


def test_a_flush_that_hangs_shows_in_the_age_and_loses_nothing(cuda):
    run = cuda("kernel add ; flush ; fault hang-flush ; kernel add")
    # Longer than the silence after which a process without a socket counts as gone.
    stale = run.signals_when(lambda s: (s.number("cuda_data_age_nanoseconds") or 0) > 4.5e9)
    assert (stale.kernels(), stale.losses()) == ({"add": 1}, {})
    step(run, "kernel add count=5000 ; fault hang-flush count=0")
    run.signals_when(lambda s: s.kernels() == {"add": 5002})
    assert run.finish().losses() == {}


def test_a_process_that_never_used_the_gpu_is_not_flushed(cuda):
    assert cuda("context ; fault hang-flush ; exit 4").finish(4).losses() == {}


@pytest.mark.parametrize("major", [12, 13])
def test_nothing_is_read_past_the_end_of_a_record(cuda, major):
    saved = cuda(
        "graph 0 { kernel inside } ; fault guard-records ; replay 0 ; kernel add grid=2",
        "copy host_to_device ; copy peer_to_peer ; memset device",
        major=major,
    ).finish()
    assert (saved.kernels(), list(saved.graphs().values())) == ({"add": 1}, [1])
    assert saved.samples("cuda_memcpy_nanoseconds") == {"host_to_device": 1, "peer_to_peer": 1}
    assert (saved.samples("cuda_memset_nanoseconds"), saved.losses()) == ({"device": 1}, {})


@pytest.mark.sanitized
def test_unknown_kinds_are_skipped_and_unknown_devices_do_no_harm(cuda):
    saved = cuda("graph 0 { kernel inside } ; fault odd-records ; replay 0 ; kernel add").finish()
    assert (saved.kernels(), list(saved.graphs().values())) == ({"add": 1}, [1])
    assert saved.losses() == {}


def test_a_record_that_cupti_cannot_step_to_is_counted(cuda):
    saved = cuda("kernel add count=3 ; fault unreadable-record ; flush ; kernel add").finish()
    assert (saved.kernels(), saved.losses()) == ({"add": 4}, {"invalid": 1})
