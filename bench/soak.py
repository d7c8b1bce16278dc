"""`make soak`: a long run under a reader. Our memory and CPU must be flat, and the totals exact."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import soak_workers
from footprint import MIB, cpu_seconds, opener, resident_mib
from ports import free_port
from setups import BUILD
from soak_workers import Worker
from table import Table

POLLS_A_SECOND = 10
PARTS = 6
# The sidecar's budget for detail fills in the first half, so the second is judged.
FIRST_JUDGED_PART = PARTS // 2
GROWTH_ALLOWED_MIB = 1.0
LEAK_ESTIMATE_ERROR = 0.05
# CPU time on a shared machine is far less steady than memory.
CPU_ALLOWED_FACTOR, CPU_ALLOWED_POINTS = 1.5, 1.0
PROFILES = ("cuda_kernels_nanoseconds", "cuda_graphs_nanoseconds", "cuda_memcpy_nanoseconds")


@dataclass(frozen=True)
class Usage:
    at: float
    resident_mib: float
    leak_mib: float  # CUPTI's own, by the sidecar's estimate.
    cpu_seconds: float


def stats(document: Any, metric: str, pid: int | None = None) -> list[Any]:
    found = [m for m in document["metrics"] if m["name"] == metric]
    return [m["stats"] for m in found if pid is None or m["tags"]["process.pid"] == str(pid)]


def frames(document: Any, metric: str, pid: int | None = None) -> list[Any]:
    return [frame for profile in stats(document, metric, pid) for frame in profile["frames"]]


def count_records(document: Any) -> int:
    return sum(frame["samples"] for metric in PROFILES for frame in frames(document, metric))


def child_named(parent: int, title: bytes) -> int:
    for process in Path("/proc").glob("[0-9]*"):
        try:
            of = int((process / "stat").read_text().rsplit(")", 1)[1].split()[1])
            if of == parent and (process / "cmdline").read_bytes().startswith(title):
                return int(process.name)
        except OSError:
            continue
    raise RuntimeError(f"process {parent} has no child {title!r}")


class Soak:
    def __init__(self, commands: dict[str, list[str]], variables: dict[str, str], folder: Path):
        self.folder = folder
        self.port = free_port()
        self.failures: list[str] = []
        self.poll_seconds: list[float] = []
        starts = [
            f'{shlex.join(words)} >{name} & all="$all $!"' for name, words in commands.items()
        ]
        script = "\n".join([*starts, "for pid in $all; do wait $pid || exit; done"])
        options = [f"--listen-port={self.port}", "--output=run.json"]
        self.launcher = subprocess.Popen(
            [BUILD.resolve() / "bin/graphsignal-run", *options, "sh", "-c", script],
            env={**os.environ, **variables, "XDG_STATE_HOME": str(folder)},
            cwd=folder,
        )
        workers = {name: self.await_pid(folder / name) for name in commands}
        sidecar = child_named(self.launcher.pid, b"graphsignal-sidecar")
        self.pids = {"sidecar": sidecar, "launcher": self.launcher.pid, **workers}

    def await_pid(self, output: Path) -> int:
        while not (output.exists() and (found := re.match(r"pid (\d+)\n", output.read_text()))):
            if self.launcher.poll() is not None:
                raise RuntimeError(f"the worker `{output.name}` did not start")
            time.sleep(0.05)
        return int(found.group(1))

    def get(self, path: str) -> Any:
        began = time.monotonic()
        with opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=30) as reply:
            body = reply.read()
        self.poll_seconds.append(time.monotonic() - began)
        return json.loads(body)

    def usage_of(self, pid: int, signals: Any) -> Usage:
        leak = sum(s["value"] for s in stats(signals, "cuda_cupti_leak_estimate_bytes", pid))
        return Usage(time.monotonic(), resident_mib([pid]), leak / MIB, cpu_seconds([pid]))

    def watch(self, seconds: float) -> list[dict[str, Usage]]:
        """Reads as a dashboard would, and takes everyone's usage each second."""
        began, records = time.monotonic(), 0
        usages: list[dict[str, Usage]] = []
        while (elapsed := time.monotonic() - began) < seconds:
            signals = self.get("/signals")
            before, records = records, count_records(signals)
            if records < before:
                self.failures.append(f"the totals fell from {before:,} to {records:,}")
            if elapsed >= len(usages):
                usages.append({name: self.usage_of(p, signals) for name, p in self.pids.items()})
                self.get("/report?window=10s&top=10")
            time.sleep(-time.monotonic() % (1 / POLLS_A_SECOND))
        return usages

    def finish(self) -> Any:
        if status := self.launcher.wait():
            self.failures.append(f"the run ended with status {status}")
        return json.loads((self.folder / "run.json").read_text())


def cpu_percent(part: list[Usage]) -> float:
    return 100 * (part[-1].cpu_seconds - part[0].cpu_seconds) / (part[-1].at - part[0].at)


def own_mib(part: list[Usage]) -> float:
    return median(usage.resident_mib - usage.leak_mib for usage in part)


def leak_mib(part: list[Usage]) -> float:
    return median(usage.leak_mib for usage in part)


def split(usages: list[dict[str, Usage]]) -> dict[str, list[list[Usage]]]:
    ends = [len(usages) * part // PARTS for part in range(PARTS + 1)]
    parts = [usages[ends[part] : ends[part + 1]] for part in range(PARTS)]
    return {name: [[usage[name] for usage in part] for part in parts] for name in usages[0]}


def table_of(
    title: str, by_name: dict[str, list[list[Usage]]], figure: Callable[[list[Usage]], float]
) -> Table:
    table = Table(title)
    times = next(iter(by_name.values()))
    columns = [f"to {part[-1].at - times[0][0].at + 1:.0f} s" for part in times]
    for name, parts in by_name.items():
        for column, part in zip(columns, parts, strict=True):
            table.put(name, column, f"{figure(part):.1f}")
    return table


def find_growth(name: str, parts: list[list[Usage]]) -> list[str]:
    earlier, last = parts[FIRST_JUDGED_PART], parts[-1]
    failures = []
    growth = own_mib(last) - own_mib(earlier)
    if growth > GROWTH_ALLOWED_MIB + LEAK_ESTIMATE_ERROR * (leak_mib(last) - leak_mib(earlier)):
        failures.append(f"{name} grew by {growth:.1f} MiB in the second half")
    if cpu_percent(last) > CPU_ALLOWED_FACTOR * cpu_percent(earlier) + CPU_ALLOWED_POINTS:
        failures.append(f"{name} took more and more CPU")
    return failures


def find_wrong_totals(saved: Any, worker: Worker, pid: int, on_gpu: bool) -> list[str]:
    checks: list[tuple[str, object, object]] = []
    for metric, expected in worker.samples().items():
        samples = [frame["samples"] for frame in frames(saved, metric, pid)]
        checks += [(f"{metric}: frames", len(samples), len(expected))]
        checks += [(f"{metric}: samples of a frame", set(samples), set(expected))]
    for metric, nanoseconds in ({} if on_gpu else worker.stand_in_nanoseconds()).items():
        checks += [(metric, sum(f["value"] for f in frames(saved, metric, pid)), nanoseconds)]
    waits = {f["name"]: f["samples"] for f in frames(saved, "cuda_sync_nanoseconds", pid)}
    copied = sum(s["total"] for s in stats(saved, "cuda_memcpy_bytes", pid))
    checks += [("waits", waits.get("stream"), worker.rounds)]
    checks += [("bytes copied", copied, worker.rounds * soak_workers.COPY_BYTES)]
    return [f"{worker.name}: {what}: {got}, not {due}" for what, got, due in checks if got != due]


def losses(saved: Any) -> dict[str, int]:
    names = ("graphsignal_lost_records", "graphsignal_unflushed_processes")
    found = [m for m in saved["metrics"] if m["name"] in names and m["stats"]["total"]]
    return {m["tags"].get("reason", "unflushed"): m["stats"]["total"] for m in found}


def print_usage(by_name: dict[str, list[list[Usage]]]) -> None:
    leaking = {name: parts for name, parts in by_name.items() if leak_mib(parts[-1])}
    print(table_of("Resident MiB, less CUPTI's own leak", by_name, own_mib), end="\n\n")
    print("The sidecar first fills its budget for detail, so the second half is judged.\n")
    if leaking:
        print(table_of("CUPTI's own leak in MiB, as estimated", leaking, leak_mib), end="\n\n")
    print(table_of("CPU in percent of a core; a worker's includes its work", by_name, cpu_percent))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="on a real GPU, not the stand-ins")
    parser.add_argument("--seconds", type=int, default=300, help="less may not fill the budget")
    parser.add_argument("--records", type=int, default=100_000_000, help="on the stand-ins")
    options = parser.parse_args()
    if options.seconds < 3 * PARTS:
        parser.error(f"--seconds must be at least {3 * PARTS}")

    if options.gpu:
        workers = soak_workers.for_gpu(options.seconds)
        commands, variables = {w.name: w.gpu_command() for w in workers}, {}
    else:
        workers = soak_workers.for_stand_ins(options.seconds, options.records)
        commands, variables = (
            {w.name: w.stand_in_command() for w in workers},
            soak_workers.STAND_INS,
        )
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        soak = Soak(commands, variables, Path(folder))
        try:
            # No worker ends sooner than this, however early it started.
            by_name = split(soak.watch(options.seconds - 1 - (time.monotonic() - began)))
            print_usage(by_name)
        finally:
            saved = soak.finish()

    polls = sorted(soak.poll_seconds)
    print(f"\n{count_records(saved):,} records; losses: {losses(saved) or 'none'}.")
    print(f"{len(polls):,} reads: median {1e3 * median(polls):.1f} ms, most {1e3 * polls[-1]:.0f}.")
    for error in saved["errors"]:
        print(f"{error['level']}: {error['message']}")
    failures = soak.failures + [f"lost: {reason}" for reason in losses(saved).keys() - {"detail"}]
    for name, parts in by_name.items():
        failures += find_growth(name, parts)
    for worker in workers:
        failures += find_wrong_totals(saved, worker, soak.pids[worker.name], options.gpu)
    print("\n".join(f"FAILED: {failure}" for failure in failures) or "Flat, and exact.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
