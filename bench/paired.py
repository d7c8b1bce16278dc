"""Paired timing. Separate runs of one program can differ by more than any profiler costs, so one
warm process for each setup stays alive, on one core, and they run short bursts in shuffled turns.
"""

import math
import os
import random
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median, stdev

from ports import free_port
from setups import Setup

Burst = list[int]
Turns = dict[Setup, list[Burst]]


@dataclass(frozen=True)
class Estimate:
    """A value in percent, with its 95% interval."""

    value: float
    low: float
    high: float

    def text(self, decimals: int) -> str:
        form = f"+.{decimals}f"
        return f"{self.value:{form}}% ({self.low:{form}} to {self.high:{form}})"

    def __str__(self) -> str:
        return self.text(1)


def median_estimate(values: list[float]) -> Estimate:
    """The interval comes from the order statistics, so it assumes no distribution."""
    ordered = sorted(values)
    rank = max(0, math.floor(len(ordered) / 2 - 0.98 * math.sqrt(len(ordered))) - 1)
    return Estimate(median(ordered), ordered[rank], ordered[-1 - rank])


def mean_estimate(values: list[float]) -> Estimate:
    """Student's interval, which is narrower than that of the median when there are few values."""
    freedom = len(values) - 1
    # Its quantile: a series in 1 / freedom, which is within 1% from 3 on.
    series = sum(c / freedom**power for power, c in enumerate([1.96, 2.372, 2.823, 2.556, 1.59]))
    half = {1: 12.706, 2: 4.303}.get(freedom, series) * stdev(values) / math.sqrt(len(values))
    return Estimate(fmean(values), fmean(values) - half, fmean(values) + half)


def added_time(turns: list[Burst], baseline: list[Burst]) -> Estimate:
    pairs = zip(turns, baseline, strict=True)
    return median_estimate([100 * (fmean(ours) / fmean(theirs) - 1) for ours, theirs in pairs])


class Worker:
    def __init__(self, setup: Setup, command: list[str], folder: Path) -> None:
        self.setup = setup
        self.port = free_port()
        self.pid = 0
        self.log = folder / f"{self.port}.log"
        variables = {"GRAPHSIGNAL_LISTEN_PORT": str(self.port), "XDG_STATE_HOME": str(folder)}
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*setup.launcher, *command],
                env={**os.environ, **variables, **dict(setup.variables)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def answer(self) -> list[int]:
        assert self.process.stdout
        for line in self.process.stdout:
            if line.startswith("@"):
                return [int(word) for word in line.split()[1:]]
        raise RuntimeError(f"{self.setup.name} ended early:\n{self.log.read_text()[-2000:]}")

    def await_ready(self) -> None:
        (self.pid,) = self.answer()
        # Only its main thread, which has the pid for an id.
        os.sched_setaffinity(self.pid, {max(os.sched_getaffinity(0))})

    def burst(self, workload: str, steps: int, until_ns: int = 0) -> Burst:
        assert self.process.stdin
        print(workload, steps, until_ns, file=self.process.stdin, flush=True)
        return self.answer()


def dismiss(workers: list[Worker]) -> None:
    """They end side by side."""
    for worker in workers:
        assert worker.process.stdin
        worker.process.stdin.close()
    for worker in workers:
        worker.process.wait()


class Workers:
    def __init__(self, setups: list[Setup], command: list[str], folder: Path) -> None:
        self.all = {setup: Worker(setup, command, folder) for setup in setups}

    def await_ready(self) -> None:
        for worker in self.all.values():
            worker.await_ready()

    def __enter__(self) -> "Workers":
        self.await_ready()
        return self

    def __exit__(self, *exception: object) -> None:
        self.keep_only([])

    def keep_only(self, kept: list[Setup]) -> None:
        dismiss([self.all.pop(setup) for setup in list(self.all) if setup not in kept])

    def take_turns(self, setups: list[Setup], workload: str, steps: int, seconds: float) -> Turns:
        turns: Turns = {setup: [] for setup in setups}
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for setup in random.sample(setups, len(setups)):
                turns[setup].append(self.all[setup].burst(workload, steps))
        return turns
