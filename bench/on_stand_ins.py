"""`make bench` without a GPU: the speed of our own code, on the tests' stand-in libraries."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import footprint
import setups
from paired import Worker
from table import Table

FAKES = setups.BUILD / "fakes/cuda"
SETUP = setups.Setup(
    "stand-ins", setups.GRAPH.launcher, (("GRAPHSIGNAL_CUPTI_PATH", str(FAKES / "libcupti.so.13")),)
)
RECORDS = 20_000_000
NAME_LENGTH = 200


def run_line(worker: Worker, line: str) -> float:
    assert worker.process.stdin
    began = time.perf_counter()
    print(line, "; print @", file=worker.process.stdin, flush=True)
    worker.answer()
    return time.perf_counter() - began


def seconds_for_records(setup: setups.Setup, folder: Path) -> float:
    core = str(max(os.sched_getaffinity(0)))
    worker = Worker(setup, ["taskset", "-c", core, str(FAKES / "cuda-script")], folder)
    work = f"kernel k distinct=100 length={NAME_LENGTH} count={RECORDS // 100}"
    seconds = min(run_line(worker, work) for _ in range(3))
    worker.dismiss()
    worker.process.wait()
    return seconds


def signals_ms(processes: int, kernels: int, folder: Path) -> float:
    work = f"spawn {processes} {{ kernel k distinct={kernels} length={NAME_LENGTH} }}"
    worker = Worker(SETUP, [str(FAKES / "cuda-script")], folder)
    run_line(worker, work)
    if len(footprint.frames(worker, "cuda_kernels_nanoseconds")) != processes * kernels:
        raise RuntimeError("/signals lacks some of the kernels")
    times = []
    for _ in range(11):
        began = time.perf_counter()
        footprint.drain_signals(worker)
        times.append(time.perf_counter() - began)
    worker.dismiss()
    worker.process.wait()
    return 1000 * median(times)


def main() -> None:
    table = Table(f"On the stand-ins, with names of {NAME_LENGTH} characters")
    floor = setups.Setup("floor", variables=(*SETUP.variables, setups.INJECT_FLOOR))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours, theirs = (seconds_for_records(setup, folder) for setup in (SETUP, floor))
        rates = (
            f"{RECORDS / (ours - theirs) / 1e6:.0f} ({RECORDS / ours / 1e6:.1f} with the stand-ins)"
        )
        table.put("Million records a second through the library, on one core", "Result", rates)
        for kernels in (2000, 20000):
            row = f"`/signals` for 8 processes of {kernels:,} kernels each"
            table.put(row, "Result", f"{signals_ms(8, kernels, folder):.0f} ms")
    for line in subprocess.check_output(setups.BUILD / "bench/probe_cost", text=True).splitlines():
        what, nanoseconds = line.split(":")
        table.put(f"`{what}`, uncontended", "Result", f"{float(nanoseconds):.1f} ns")
    print(table)


if __name__ == "__main__":
    main()
