"""`make bench-light` on a GPU: what light mode costs, and how close its times come to node mode's.

It costs less than two processes differ by. So one process takes turns with and without it, step by
step, and their means are compared: a median would hide the rare steps that hold a sample.
Arguments name the workloads to run; the default is all of them.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import on_gpu
import paired
import setups
from footprint import opener
from setups import ALTERNATING, BARE, NODE
from table import Table

# Noisier ones get longer.
SECONDS = {
    "eager": 50,
    "graph": 20,
    "piecewise": 15,
    "training": 15,
    "fine-tune": 60,
    "launches": 8,
}
REFERENCE_SECONDS = 2
BLOCKS = 30
TOP = 10

Report = dict[str, Any]

table = Table("Light mode, on for half of the steps")


def run_for(worker: paired.Worker, workload: str, seconds: float) -> tuple[paired.Burst, Report]:
    """Returns the steps' times, and the report on them alone."""
    time.sleep(1.5)
    began = time.monotonic()
    steps = worker.burst(workload, 2, time.monotonic_ns() + int(seconds * 1e9))
    time.sleep(1.2)
    url = f"http://127.0.0.1:{worker.port}/report?window={round(time.monotonic() - began)}s"
    with opener.open(url) as reply:
        return steps, json.load(reply)


def added_time(with_it: paired.Burst, without: paired.Burst) -> paired.Estimate:
    size = len(with_it) // BLOCKS
    blocks = [slice(start, start + size) for start in range(0, size * BLOCKS, size)]
    return paired.mean_estimate([100 * (sum(with_it[b]) / sum(without[b]) - 1) for b in blocks])


def compare_times(title: str, light: Report, exact: Report) -> None:
    ours = {kernel["name"]: kernel for kernel in light["kernels"] if kernel["ns"] is not None}
    true_means = {kernel["name"]: kernel["mean_ns"] for kernel in exact["kernels"]}
    top = exact["kernels"][:TOP]
    total = sum(kernel["ns"] for kernel in ours.values())
    true_total = sum(k["calls"] * true_means.get(name, 0) for name, k in ours.items())
    worst, held = 0.0, 0
    for true in top:
        kernel = ours.get(true["name"], {"ns": 0, "calls": 0, "margin_ns": -1})
        worst = max(worst, abs(kernel["ns"] / total - true["share"]))
        held += abs(kernel["ns"] - kernel["calls"] * true["mean_ns"]) <= kernel["margin_ns"]
    table.put(title, f"Worst of the top {TOP} shares", f"{100 * worst:.2f} points")
    table.put(title, "Total", f"{total / true_total - 1:+.1%}")
    table.put(title, "Its margin", f"{light['margin_ns'] / light['gpu_ns']:.1%}")
    table.put(title, "Within their margins", f"{held} of {len(top)}")


def measure(workers: paired.Workers, workload: str, folder: Path) -> None:
    seconds = SECONDS[workload] * on_gpu.LENGTH
    title = on_gpu.WORKLOADS[workload][0]
    until = time.monotonic_ns() + REFERENCE_SECONDS * 10**9
    bare = workers.all[BARE].burst(workload, 2, until)
    steps, light = run_for(workers.all[ALTERNATING], workload, seconds)
    _, exact = run_for(workers.all[NODE], workload, REFERENCE_SECONDS)
    with_it, without = steps[0::2], steps[1::2]
    added = added_time(with_it, without)
    table.put(title, "Seconds", f"{seconds:g}")
    table.put(title, "Step", f"{fmean(without) / 1e6:.2f} ms")
    table.put(title, "Added", added.text(2))
    # A process spends its one-time allowances for samples mostly in its first seconds.
    later = added_time(with_it[len(with_it) // 2 :], without[len(without) // 2 :])
    table.put(title, "In the second half", later.text(2))
    slowest = [max(with_it), max(without), max(bare)]
    table.put(title, "Slowest ms: on, off, bare", ", ".join(f"{ns / 1e6:.1f}" for ns in slowest))
    compare_times(title, light, exact)
    (folder / f"{workload}.json").write_text(json.dumps([steps, bare, light, exact]))


def main(folder: Path) -> None:
    names = sys.argv[1:] or list(on_gpu.WORKLOADS)
    on_gpu.print_gpu()
    groups = {
        name: paired.Workers([BARE, ALTERNATING, NODE], setups.worker_of(name), folder)
        for name in names
    }
    try:
        for workers in groups.values():
            workers.await_ready()
        for name, workers in groups.items():
            measure(workers, name, folder)
    finally:
        print(table, flush=True)
        paired.dismiss([worker for workers in groups.values() for worker in workers.all.values()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(os.environ.get("BENCH_KEEP", temporary)))
