"""The three processes of a soak, on the stand-ins or on a GPU, and the totals that they must give.

Some CUPTIs leak for each eager launch once a graph was captured. Only the third process does both,
so any growth of the other two is ours.
"""

import math
import subprocess
from dataclasses import dataclass

from setups import BUILD, HERE

ROUND_MS = 100
# As in soak.cu. So many distributions fill the sidecar's history in the first half of 300 s.
KERNELS = 1024
DURATIONS_NS = range(1000, 5000, 500)
COPY_BYTES = 4096
REPLAY_NS = 3000
FAKES = BUILD.resolve() / "fakes/cuda"
STAND_INS = {
    "GRAPHSIGNAL_CUPTI_PATH": str(FAKES / "libcupti.so.13"),
    "FAKE_CUPTI_VERSION": "130400",  # Like that version, the stand-in does not leak.
    "LD_LIBRARY_PATH": str(FAKES.parent / "nvml"),
}


@dataclass(frozen=True)
class Worker:
    name: str
    rounds: int
    launches: int  # Of each kernel, in a round.
    replays: int

    def samples(self) -> dict[str, list[int]]:
        """Of each frame, by profile."""
        return {
            "cuda_kernels_nanoseconds": [self.rounds * self.launches]
            * KERNELS
            * (self.launches > 0),
            "cuda_graphs_nanoseconds": [self.rounds * self.replays] * (self.replays > 0),
            "cuda_memcpy_nanoseconds": [self.rounds],
        }

    def stand_in_nanoseconds(self) -> dict[str, int]:
        launch_ns = sum(DURATIONS_NS) * KERNELS * self.launches // len(DURATIONS_NS)
        return {
            "cuda_kernels_nanoseconds": self.rounds * launch_ns,
            "cuda_graphs_nanoseconds": self.rounds * self.replays * REPLAY_NS,
        }

    def stand_in_command(self) -> list[str]:
        each = f"distinct={KERNELS} length=40 grid=1 count={self.launches // len(DURATIONS_NS)}"
        work = [f"kernel soak ns={ns} {each}" for ns in DURATIONS_NS if self.launches]
        work += [f"replay 0 count={self.replays}"] * (self.replays > 0)
        work += [f"copy host_to_device bytes={COPY_BYTES}", "wait stream"]
        start = f"graph 0 {{ kernel node ns={REPLAY_NS} }}" if self.replays else "context"
        rounds = f"paced {self.rounds} {ROUND_MS} {{ {' ; '.join(work)} }}"
        return [str(FAKES / "cuda-script"), start, "pid", rounds, "exit 0"]

    def gpu_command(self) -> list[str]:
        numbers = (self.rounds, ROUND_MS, self.launches, self.replays, COPY_BYTES)
        return [str(BUILD.resolve() / "gpu/soak"), *map(str, numbers)]


def _workers(rounds: int, launches: int, replays: int) -> list[Worker]:
    return [
        Worker("eager", rounds, launches, 0),
        Worker("replays", rounds, 0, replays),
        Worker("both", rounds, launches, replays),
    ]


def for_stand_ins(seconds: int, records: int) -> list[Worker]:
    rounds = seconds * 1000 // ROUND_MS
    share = math.ceil(records / rounds / 2)
    launches = max(1, share // KERNELS // len(DURATIONS_NS)) * len(DURATIONS_NS)
    return _workers(rounds, launches, max(1, share - launches * KERNELS))


def for_gpu(seconds: int) -> list[Worker]:
    binary, source = BUILD / "gpu/soak", HERE / "soak.cu"
    if not binary.exists() or binary.stat().st_mtime < source.stat().st_mtime:
        binary.parent.mkdir(exist_ok=True)
        subprocess.run([HERE.parent / "tools/nvcc.sh", source, "-o", binary], check=True)
    # CUPTI touches its buffers for the first time over 300,000 records, which must come early.
    return _workers(seconds * 1000 // ROUND_MS, 1, 1000)
