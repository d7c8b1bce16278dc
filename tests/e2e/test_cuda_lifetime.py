"""However a CUDA process begins and ends, its work is counted or its loss is shown."""

import os
import signal

import pytest

from fake_cuda import printed_pids, program, step
from harness import peak_mib
from launching import sidecar_of

pytest_plugins = ["fake_cuda"]

PUBLISHED = "kernel add count=3 ; flush"


@pytest.mark.sanitized
def test_a_run_of_50_ms_is_counted(cuda):
    saved = cuda("kernel add count=5 ; sleep 50 ; kernel add ; exit 3").finish(3)
    assert saved.kernels() == {"add": 6}
    assert saved.losses() == {}


@pytest.mark.sanitized
def test_an_exit_after_a_device_reset(cuda):
    saved = cuda("kernel add count=5 ; reset ; exit 3").finish(3)
    assert (saved.kernels(), saved.losses()) == ({"add": 5}, {})


def test_work_that_still_runs_at_exit_is_counted_as_lost(cuda):
    saved = cuda("kernel done count=2 ; kernel endless ns=600000000000 slow=1").finish()
    assert saved.kernels() == {"done": 2}
    assert saved.losses() == {"unfinished": 1}


@pytest.mark.sanitized
def test_exit_from_another_thread_while_others_launch(cuda):
    launching = "background { repeat 100000 { kernel busy count=100 ; wait stream ; sleep 1 } }"
    run = cuda(f"repeat 4 {{ {launching} }}", "threads 1 { kernel add ; sleep 100 ; exit 5 }")
    assert run.finish(5).kernels()["add"] == 1


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("_exit 4", 4),
        ("exec true", 0),
        (f"kill {signal.SIGKILL:d}", -signal.SIGKILL),
        (f"kill {signal.SIGTERM:d}", -signal.SIGTERM),
    ],
)
def test_after_an_abrupt_end_what_was_published_stays(cuda, ending, status):
    saved = cuda(PUBLISHED, ending).finish(status)
    assert saved.kernels() == {"add": 3}
    assert saved.losses() == {"unflushed": 1}


def test_an_exec_is_noticed_while_the_new_program_runs(cuda):
    run = cuda(PUBLISHED, f"exec {program()}")
    assert run.signals_when(lambda s: s.losses() == {"unflushed": 1}).kernels() == {"add": 3}
    run.send("kernel add count=4")
    saved = run.finish()
    assert len(saved.series("cuda_kernels_nanoseconds")) == 1
    assert saved.kernels() == {"add": 7}
    assert saved.losses() == {"unflushed": 1}


@pytest.mark.sanitized
@pytest.mark.parametrize("start", ["spawn", "fork"])
def test_workers_that_have_exited_keep_their_totals(cuda, start):
    run = cuda()
    step(run, f"{start} 8 {{ pid ; kernel add count=100 }}")
    signals = run.signals_when(lambda s: s.kernels() == {"add": 800})
    assert [signals.kernels(pid=pid) for pid in printed_pids(run)] == [{"add": 100}] * 8
    assert run.finish().losses() == {}


def test_a_killed_worker_is_noticed_while_the_run_goes_on(cuda):
    run = cuda(f"spawn 1 {{ {PUBLISHED} ; kill {signal.SIGKILL:d} }}")
    assert run.signals_when(lambda s: s.losses() == {"unflushed": 1}).kernels() == {"add": 3}


def test_workers_killed_while_they_count_leave_sound_totals(cuda):
    busy = "background { kernel add ns=1 count=1000000000 }"
    saved = cuda(f"repeat 4 {{ spawn 2 {{ {PUBLISHED} ; {busy} ; sleep 30 ; kill 9 }} }}").finish()
    assert saved.kernels()["add"] >= 8 * 3
    assert saved.losses().keys() <= {"unflushed", "dropped"}
    assert saved.losses()["unflushed"] == 8


def test_children_forked_during_flushes_leave_the_parent_exact(cuda):
    saved = cuda(
        "init ; background { repeat 100000 { flush ; sleep 1 } }",
        "repeat 250 { kernel add count=700 ; fork 4 { exit 0 } }",
    ).finish()
    assert len(saved.series("cuda_kernels_nanoseconds")) == 1
    assert saved.kernels() == {"add": 250 * 700}
    assert saved.losses() == {}


def test_children_that_skip_the_fork_handlers_leave_the_parent_exact(cuda):
    saved = cuda("repeat 20 { kernel add ; clone 4 { exit 0 } }", "kernel add ; exit 3").finish(3)
    assert (saved.kernels(), saved.losses()) == ({"add": 21}, {})


def test_a_forked_child_does_not_hide_its_parents_death(cuda):
    run = cuda(f"spawn 1 {{ pid ; {PUBLISHED} ; fork 1 {{ print forked ; sleep 600000 }} }}")
    run.await_output("forked")
    os.kill(*printed_pids(run), signal.SIGKILL)
    assert run.signals_when(lambda s: s.losses() == {"unflushed": 1}).kernels() == {"add": 3}


def test_a_thousand_short_lived_processes_merge_with_exact_sums(cuda):
    run = cuda()
    seen, peaks = [], []
    for _ in range(10):
        step(run, "repeat 25 { spawn 4 { kernel add ns=9 count=3 ; copy host_to_device bytes=5 } }")
        seen.append(run.signals().kernels()["add"])
        peaks.append(peak_mib(sidecar_of(run.process.pid)))
    saved = run.finish()
    assert peaks[-1] - peaks[2] < 4
    assert seen == sorted(seen)
    assert saved.kernels() == {"add": 1000 * 3}
    assert saved.values("cuda_kernels_nanoseconds") == {"add": 1000 * 27}
    assert saved.number("cuda_memcpy_bytes") == 1000 * 5
    kept = len(saved.series("cuda_kernels_nanoseconds")) - 1
    assert kept < 200
    assert len(saved.resources("process")) < 200
    assert saved.kernels(pid="exited") == {"add": (1000 - kept) * 3}
    assert saved.number("cuda_graph_trace_mode") == 0
    assert saved.losses() == {}
