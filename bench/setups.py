"""The ways to run a workload that are compared."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("GRAPHSIGNAL_BUILD", HERE.parent / "build"))


@dataclass(frozen=True)
class Setup:
    name: str
    launcher: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


def ours(name: str, *options: str) -> Setup:
    return Setup(name, (str(BUILD / "bin/graphsignal-run"), *options))


INJECT_FLOOR = ("CUDA_INJECTION64_PATH", str(BUILD / "bench/libfloor.so"))

BARE = Setup("bare")
CONTROL = Setup("bare again (control)")
FLOOR = Setup("CUPTI floor", variables=(INJECT_FLOOR,))
SYNC_KIND = Setup("CUPTI with its sync kind", variables=(INJECT_FLOOR, ("FLOOR_SYNC_KIND", "1")))
GRAPH = ours("graph (default)")
NODE = ours("node", "--cuda-graph-trace=node")


def torch_worker(workloads: list[str]) -> list[str]:
    return [sys.executable, str(HERE / "torch_worker.py"), *workloads]
