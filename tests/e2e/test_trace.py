"""The route /trace, and graphsignal-run --trace."""

import json
import signal
import socket
import time

import pytest

import fake_cuda
from fake_cuda import step

pytest_plugins = ["fake_cuda"]


def slices(trace):
    """(pid, track, name, Unix start, duration) of each event, the last two in nanoseconds."""
    events, base = trace["traceEvents"], trace["otherData"]["base_ns"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    return [
        (e["pid"], tracks[e["tid"]], e["name"], base + round(e["ts"] * 1e3), round(e["dur"] * 1e3))
        for e in events
        if e["ph"] == "X"
    ]


@pytest.mark.sanitized
def test_the_trace_holds_the_seconds_asked_for_on_their_tracks(cuda):
    now = time.time_ns()
    old = now - 300 * 10**9
    run = cuda(
        f"pid ; kernel _Z3addPf start={now} end={now + 1501}",
        f"kernel old start={old} end={old + 5}",
        f"copy host_to_device device=1 start={now - 7} end={now} ; wait stream",
        env={"FAKE_CUDA_GPUS": "0,1", "RANK": "3"},
    )
    run.signals_when(lambda s: s.samples("cuda_sync_nanoseconds") and s.number("cuda_memcpy_bytes"))
    (pid,) = fake_cuda.printed_pids(run)
    trace = json.loads(run.get("/trace?last=2m"))
    kernel, copy, wait = sorted(slices(trace))
    assert kernel == (pid, "GPU 0 stream 1", "add", now, 1501)
    assert copy == (pid, "GPU 1 stream 2", "memcpy host_to_device", now - 7, 7)
    assert wait[:3] == (pid, f"thread {pid}", "wait stream")
    assert trace["traceEvents"][0]["args"] == {"name": "rank 3"}
    assert not trace["otherData"]["cut_short"]
    assert len(slices(json.loads(run.get("/trace?last=10m")))) == 4
    run.finish()


def test_a_trace_says_when_the_budget_cut_it_short(cuda):
    run = cuda()
    old = time.time_ns() - 300 * 10**9
    # Far from each other in time, these take the most room.
    pair = f"kernel a start={old} end={old + 10**9} ; kernel b start=1 end=1000000000"
    for batch in range(1, 9):
        step(run, f"repeat 25000 {{ {pair} }} ; flush")
        run.signals_when(lambda s, count=batch * 25_000: s.kernels().get("b") == count)
    trace = json.loads(run.get("/trace?last=10m"))
    assert trace["otherData"]["cut_short"]
    assert 0 < len(slices(trace)) < 200_000
    assert any("budget" in event["name"] for event in trace["traceEvents"] if event["ph"] == "i")
    assert not json.loads(run.get("/trace"))["otherData"]["cut_short"]


def test_the_last_seconds_are_saved_after_a_crash(cuda, tmp_path):
    path = tmp_path / "trace.json"
    run = cuda("kernel k ns=700 count=3 ; flush ; kill 9", options=["--trace", path])
    run.finish(-signal.SIGKILL)
    assert [(s[2], s[4]) for s in slices(json.loads(path.read_text()))] == [("k", 700)] * 3


def test_a_trace_that_cannot_be_written_stops_the_run_before_it_starts(launch, tmp_path):
    run = launch("echo", "ran", options=["--trace", tmp_path / "absent/trace.json"])
    assert run.process.wait(20) == 1
    assert "cannot write" in run.stderr
    assert not run.stdout


@pytest.mark.sanitized
def test_a_long_trace_comes_in_pieces_and_a_client_may_leave_or_stall(cuda):
    run = cuda("threads 2 { kernel k length=100 grid=1 count=25000 }")
    run.signals_when(lambda s: s.kernels() and sum(s.kernels().values()) == 50_000)

    def begin():
        client = socket.create_connection(("127.0.0.1", run.port), timeout=20)
        client.sendall(b"GET /trace?last=10m HTTP/1.1\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 200"
        return client

    begin().close()
    with begin():
        assert len(slices(json.loads(run.get("/trace?last=10m")))) == 50_000
        run.finish()
