import os
import signal
from pathlib import Path

import pytest

from harness import wait_for
from launching import python

# A grandchild spins in a named thread for 0.3 s of CPU time, and then only waits.
WORKER = """
import os, sys, threading, time
def spin():
    with open("/proc/thread-self/comm", "w") as name:
        name.write("spinner")
    while time.thread_time() < 0.3:
        pass
    print(os.getpid(), flush=True)
    time.sleep(600)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
threading.Thread(target=spin, daemon=True).start()
sys.stdin.read()
"""


@pytest.fixture
def worker(launch):
    run = launch("sh", "-c", '("$@"; :); cat', "sh", *python(WORKER), "--api-key", "hidden")
    return run, int(wait_for(lambda: run.stdout))


@pytest.mark.sanitized
def test_a_descendant_has_the_kernels_numbers_and_keeps_its_totals(worker):
    run, pid = worker
    columns = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    cpu_ns = (int(columns[11]) + int(columns[12])) * 10**9 // os.sysconf("SC_CLK_TCK")
    signals = run.signals_when(lambda s: s.number("process_cpu_usage_percent", pid=pid) == 0)
    assert signals.number("process_cpu_nanoseconds", pid=pid) == pytest.approx(cpu_ns, abs=2e7)
    assert signals.number("process_threads", pid=pid) == 2
    assert signals.number("process_cpu_allowed", pid=pid) == 1
    assert signals.number("process_memory_virtual_bytes", pid=pid) == int(columns[20])
    assert signals.number("host_memory_usage_bytes") > signals.number(
        "process_memory_usage_bytes", pid=pid
    )
    processes = {int(p["tags"]["process.pid"]): p for p in signals.resources("process")}
    assert len(processes) == 3
    assert processes[pid]["attributes"]["process.command_line"].endswith("--api-key [redacted]")

    os.kill(pid, signal.SIGKILL)
    after = run.signals_when(lambda s: not s.series("process_threads", pid=pid))
    assert after.number("process_cpu_nanoseconds", pid=pid) == pytest.approx(cpu_ns, abs=2e7)
    run.finish()


@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="no schedstat here")
def test_threads_have_their_time_by_name(worker):
    run, pid = worker

    def threads(signals):
        return signals.values("process_threads_cpu_nanoseconds", pid=pid)

    signals = run.signals_when(lambda s: threads(s).get("spinner", 0) > 0.29e9)
    main = Path(f"/proc/{pid}/comm").read_text().strip() + "/main"
    assert {"spinner", main} <= set(threads(signals))
    assert threads(signals)["spinner"] < 0.35e9
    assert set(signals.values("process_threads_wait_nanoseconds", pid=pid)) == set(threads(signals))
    assert signals.number("process_context_switches", pid=pid, kind="voluntary") > 0
