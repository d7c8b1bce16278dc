"""The trace, top and the live page of a program in Python, whose stacks are really taken."""

import json
import sys
from pathlib import Path

import pytest

import fake_cuda
from browser import CHROMIUM, Browser
from documents import graphsignal
from harness import wait_for

PROGRAM = Path(__file__).parent / "stack_programs/starved.py"
LOADS = "return not select.select([sys.stdin], [], [], 0.045)[0]"


@pytest.fixture
def starved(launch, build):
    env = fake_cuda.environment(build)
    run = launch(sys.executable, "-B", PROGRAM, options=["--stacks"], env=env)

    def has_lines():
        report = json.loads(run.get("/report"))
        counts = [line["count"] for line in report["idle_lines"] or [] if line["text"] == LOADS]
        return counts and counts[0] >= 40 and report["lines"] and report["wait_lines"]

    wait_for(has_lines, 60)
    yield run
    run.finish()


def test_the_trace_has_a_threads_samples_as_nested_slices_on_a_track_of_their_own(starved):
    events = json.loads(starved.get("/trace?last=10m"))["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    sampled = [e for e in events if e.get("cat") == "sampled"]
    (tid,) = {e["tid"] for e in sampled}
    assert tracks[tid] == f"thread {sampled[0]['pid']} (sampled stacks)"
    assert [e for e in events if e["ph"] == "X" and e["tid"] == tid] == sampled

    def spans(name):
        times = [
            (round(e["ts"] * 1e3), round(e["dur"] * 1e3)) for e in sampled if e["name"] == name
        ]
        return [(start, start + ns) for start, ns in times]

    loads, callers = spans("has_batch (starved.py:12)"), spans("train (starved.py:16)")
    assert loads
    assert all(any(a <= start and end <= b for a, b in callers) for start, end in loads)
    assert {"source": LOADS} in [e.get("args") for e in sampled]


def test_top_shows_each_lines_idleness_waits_and_gpu_time(starved):
    page = graphsignal("top", "--once", "--interval=0.01", "--window=600", "--port", starved.port)
    table = [row for row in page.stdout.splitlines() if "starved.py:" in row]
    shares = {
        row.split()[3]: [float(cell.lstrip("~")) for cell in row.split()[:3]] for row in table
    }
    idle, wait, gpu = zip(*(shares[f"starved.py:{line}"] for line in (12, 18, 17)), strict=True)
    assert (idle[0] > 0, wait[0], gpu[0]) == (True, 0, 0)
    assert (wait[1] > 0, gpu[2]) == (True, 100)


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_has_the_lines_in_its_tables_and_in_its_flame_graph(starved):
    with Browser() as page:
        page.open(f"http://127.0.0.1:{starved.port}/")
        wait_for(lambda: f"starved.py:12  {LOADS}" in page.texts("#flame .own"))
        assert page.texts("#flame .work") == ["gemm"]
        assert f"starved.py:12 · {LOADS}" in page.texts("section:not([hidden]) #idle-lines .name")
        assert page.texts("#wait-lines .name") == ["starved.py:18 · gpu.wait()"]
        assert page.texts("#gpu-lines .name") == ["starved.py:17 · gemm()"]
        assert page.told("Runtime.exceptionThrown") == []
