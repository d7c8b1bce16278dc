"""What a setup takes besides the workload's time: memory, CPU, and time to start and to exit."""

import contextlib
import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path
from statistics import median
from typing import Any

from paired import Worker, dismiss
from setups import Setup

MIB = 1 << 20

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def helpers_of(worker: Worker) -> list[int]:
    """The launcher and all that it started besides the workload; they alone have its port."""
    mark = f"GRAPHSIGNAL_LISTEN_PORT={worker.port}".encode()
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return [pid for pid in found if pid != worker.pid]


def resident_mib(pids: list[int]) -> float:
    pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
    return pages * os.sysconf("SC_PAGE_SIZE") / MIB


def cpu_seconds(pids: list[int]) -> float:
    columns = [Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split() for pid in pids]
    return sum(int(stat[11]) + int(stat[12]) for stat in columns) / os.sysconf("SC_CLK_TCK")


def gpu_mib_by_pid() -> dict[int, int]:
    query = ["--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits"]
    rows = [
        line.split(", ")
        for line in subprocess.getoutput(" ".join(["nvidia-smi", *query])).splitlines()
    ]
    return {int(row[0]): int(row[1]) for row in rows if len(row) == 2 and row[1].isdigit()}


def open_signals(worker: Worker) -> Any:
    return opener.open(f"http://127.0.0.1:{worker.port}/signals")


def drain_signals(worker: Worker) -> None:
    """Keeps nothing, so that the time is the sidecar's and not that of our own memory."""
    piece = bytearray(MIB)
    with open_signals(worker) as reply:
        while reply.readinto(piece):
            pass


def frames(worker: Worker, metric: str) -> list[Any]:
    with open_signals(worker) as reply:
        metrics = json.load(reply)["metrics"]
    return [frame for m in metrics if m["name"] == metric for frame in m["stats"]["frames"]]


def start_and_exit_ms(setup: Setup, command: list[str], folder: Path, runs: int) -> list[float]:
    """The median times until the command is ready, and from its dismissal to the very end."""
    starts, exits = [], []
    for _ in range(runs):
        began = time.perf_counter()
        worker = Worker(setup, command, folder)
        worker.answer()
        ready = time.perf_counter()
        dismiss([worker])
        starts.append(ready - began)
        exits.append(time.perf_counter() - ready)
    return [1000 * median(starts), 1000 * median(exits)]
