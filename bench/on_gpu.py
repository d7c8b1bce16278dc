"""`make bench` on a GPU: every mode beside its peers, as Markdown tables on stdout."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import footprint
import paired
import setups
from setups import AUTO, BARE, GRAPH, LIGHT, NODE, NVTX, PAUSED, Setup
from table import Table

PEERS = [setups.PEER_GRAPH, setups.PEER_NODE]
STACK_ROWS = [setups.STACKS, setups.NO_STACKS, setups.LIGHT_NO_STACKS]
ROWS = [
    BARE,
    setups.CONTROL,
    LIGHT,
    setups.FLOOR,
    GRAPH,
    AUTO,
    NODE,
    NVTX,
    PAUSED,
    *STACK_ROWS,
    *PEERS,
]
# name: the column's title, steps in a burst, and seconds of turns. Noisier ones get longer.
WORKLOADS = {
    "eager": ("Eager decoder", 5, 60),
    "graph": ("Graph decoder", 10, 15),
    "piecewise": ("Piecewise decoder", 6, 20),
    "training": ("Training step", 3, 30),
    "fine-tune": ("Fine-tuning step", 3, 40),
    "launches": ("Launch loop", 2, 35),
}
IN_PYTORCH = [name for name in WORKLOADS if name not in ("fine-tune", "launches")]
# More than 1 narrows the intervals; less gives a quick look.
LENGTH = float(os.environ.get("BENCH_LENGTH", 1))
POLLING_TURNS = max(1, round(8 * LENGTH))
STARTS = max(1, round(3 * LENGTH))

added = Table("Added time, with its 95% interval")
stack_costs = Table("Time that stacks add")
tails = Table("99th-percentile step, ms")
costs = Table("Footprint")
notes: list[str] = []


def step_times(bursts: list[paired.Burst]) -> list[int]:
    return [step for burst in bursts for step in burst]


def measure(workers: paired.Workers, rows: list[Setup], workload: str) -> None:
    title, steps, seconds = WORKLOADS[workload]
    turns = workers.take_turns(rows, workload, steps, seconds * LENGTH)
    print(f"{title}: {len(turns[BARE])} turns", file=sys.stderr)
    for row in rows:
        estimate = paired.added_time(turns[row], turns[BARE])
        times = step_times(turns[row])
        baseline = f"{median(times) / 1e6:.2f} ms, {len(turns[row])} turns"
        added.put(row.name, title, baseline if row == BARE else str(estimate))
        tails.put(row.name, title, f"{quantiles(times, n=100)[98] / 1e6:.2f}")
    for row, baseline_row in (GRAPH, setups.NO_STACKS), (setups.STACKS, GRAPH):
        estimate = paired.added_time(turns[row], turns[baseline_row])
        stack_costs.put(f"{row.name} against {baseline_row.name}", title, str(estimate))


def check_that_they_traced(workers: paired.Workers) -> None:
    for row in [LIGHT, GRAPH, AUTO, NODE, *STACK_ROWS, *PEERS]:
        if row not in workers.all or footprint.frames(workers.all[row], "cuda_kernels_nanoseconds"):
            continue
        if row not in PEERS:
            raise RuntimeError(f"{row.name} saw no kernels, so its figures mean nothing")
        notes.append(f"**{row.name} showed no kernels, so its figures may mean nothing.**")


def record_memory(workers: paired.Workers) -> None:
    gpu = footprint.gpu_mib_by_pid()
    bare = workers.all[BARE].pid
    for row in ROWS[1:]:
        pid = workers.all[row].pid
        host = footprint.resident_mib([pid]) - footprint.resident_mib([bare])
        costs.put(row.name, "Host MiB added", f"{host:+.0f}")
        if pid in gpu and bare in gpu:
            costs.put(row.name, "GPU MiB added", f"{gpu[pid] - gpu[bare]:+d}")


def measure_polling(workers: paired.Workers) -> None:
    """A sidecar's NVML calls touch every process on the GPU, so pairs cannot show them."""
    workers.keep_only([BARE, PAUSED])
    sidecars = footprint.helpers_of(workers.all[PAUSED])
    sidecars = [pid for pid in sidecars if "sidecar" in Path(f"/proc/{pid}/cmdline").read_text()]
    turns: dict[int, list[paired.Burst]] = {signal.SIGSTOP: [], signal.SIGCONT: []}
    for _ in range(POLLING_TURNS):
        for number, bursts in turns.items():
            for pid in sidecars:
                os.kill(pid, number)
            bursts.append(workers.all[PAUSED].burst("graph", 1, time.monotonic_ns() + 10**9))
    cost = paired.added_time(turns[signal.SIGCONT], turns[signal.SIGSTOP])
    notes.append(f"The sidecar's polling, running against stopped, on the graph decoder: {cost}.")


def measure_pytorch(folder: Path) -> None:
    rows = [*ROWS, setups.TORCH_PROFILER]
    with paired.Workers(rows, setups.torch_worker(IN_PYTORCH), folder) as workers:
        helpers = {row: footprint.helpers_of(workers.all[row]) for row in ROWS if row.launcher}
        before = {row: footprint.cpu_seconds(pids) for row, pids in helpers.items()}
        began = time.monotonic()
        for name in IN_PYTORCH:
            measure(workers, rows, name)
        record_memory(workers)
        for row, pids in helpers.items():
            cpu = (footprint.cpu_seconds(pids) - before[row]) / (time.monotonic() - began)
            costs.put(row.name, "Sidecar MiB", f"{footprint.resident_mib(pids):.0f}")
            costs.put(row.name, "Sidecar CPU", f"{cpu:.2%}")
        check_that_they_traced(workers)
        measure_polling(workers)


def measure_start_and_exit(folder: Path) -> None:
    shell = ["sh", "-c", "echo @ $$; cat"]
    for title, command in [
        ("Shell: start, exit", shell),
        ("CUDA program: start, exit", setups.LAUNCH_LOOP),
    ]:
        bare = footprint.start_and_exit_ms(BARE, command, folder, STARTS)
        for row in [LIGHT, GRAPH, PAUSED, setups.PEER_GRAPH]:
            start, end = footprint.start_and_exit_ms(row, command, folder, STARTS)
            costs.put(row.name, title, f"{start - bare[0]:+.0f}, {end - bare[1]:+.0f}")


def print_gpu() -> None:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    print(subprocess.check_output(query, text=True).splitlines()[0], end="\n\n")


def main() -> None:
    began = time.monotonic()
    print_gpu()
    try:
        with tempfile.TemporaryDirectory() as name:
            measure_pytorch(Path(name))
            # Fine-tuning would not fit on the GPU beside the others.
            for workload in "fine-tune", "launches":
                with paired.Workers(ROWS, setups.worker_of(workload), Path(name)) as workers:
                    measure(workers, ROWS, workload)
                    check_that_they_traced(workers)
            measure_start_and_exit(Path(name))
    finally:
        print(added, stack_costs, tails, costs, *notes, sep="\n\n")
    print(f"\nThis took {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
