"""Real inference servers on one GPU, for tests/gpu and the benchmark.

A server takes minutes to start, so several start side by side. An idle one leaves the GPU alone,
so they can then be loaded in turn.
"""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from engine_loads import LOADS, MODEL_NAME, Load, Served
from engine_models import Model
from engine_setups import HOST, LONGEST_REQUEST, VLLM, Engine
from ports import free_port
from recording import recording_of
from setups import Setup

START_S = float(os.environ.get("ENGINE_START_SECONDS", 420))
STOP_S = 60
# In tokens. The first holds every load, and the second about a third of the 32 users.
AMPLE_CACHE = 4 * LONGEST_REQUEST
SMALL_CACHE = LONGEST_REQUEST + 256


@dataclass(frozen=True)
class Plan:
    model: Model
    setup: Setup
    cache_tokens: int = AMPLE_CACHE
    ranks: int = 1  # Tensor-parallel ones, for vLLM alone.
    flags: tuple[str, ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


class Node:
    """One command, with its launcher if it has one, in a session of its own."""

    def __init__(
        self, setup: Setup, command: list[str], variables: dict[str, str], folder: Path
    ) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.has_launcher = bool(setup.launcher)
        self.log = folder / "log"
        self.saved_run = folder / "run.json"
        options = [f"--listen-port={free_port()}", f"--output={self.saved_run}"]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*setup.launcher, *(options if setup.launcher else []), *command],
                env={**os.environ, **variables, **dict(setup.variables)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def members(self) -> dict[int, str]:
        """The pids of its session, with their command lines or titles."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getsid(int(process.name)) == self.process.pid:
                    found[int(process.name)] = (process / "cmdline").read_text(errors="replace")
        return found

    def kill(self) -> None:
        """A launcher is spared, so that it ends only when its sidecar has written its last."""
        for pid in self.members().keys() - ({self.process.pid} if self.has_launcher else set()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait(STOP_S)


def as_own_host(rank: int, ranks: int, meeting_port: int) -> tuple[list[str], dict[str, str]]:
    """NCCL refuses two ranks on one GPU of one host, so each of vLLM's poses as another host."""
    flags = [f"--tensor-parallel-size={ranks}", f"--nnodes={ranks}", f"--node-rank={rank}"]
    flags += [f"--master-addr={HOST}", f"--master-port={meeting_port}"]
    flags += ["--disable-custom-all-reduce", *(["--headless"] if rank else [])]
    return flags, {"NCCL_HOSTID": f"host{rank}", "VLLM_ALLREDUCE_USE_SYMM_MEM": "0"}


class Server:
    def __init__(self, engine: Engine, plan: Plan, folder: Path) -> None:
        if plan.ranks > 1 and engine != VLLM:
            raise ValueError("only vLLM is run with several ranks")
        port, meeting_port = free_port(), free_port()
        self.engine, self.plan, self.url = engine, plan, f"http://{HOST}:{port}"
        python, variables = engine.prepare(folder)
        model_folder = plan.model.write(folder / "models")
        command = [python, *engine.arguments(model_folder, plan.model, plan.cache_tokens)]
        command += ["--load-format=dummy", f"--served-model-name={MODEL_NAME}"]
        command += [f"--host={HOST}", f"--port={port}", *plan.flags]
        self.nodes: list[Node] = []
        for rank in range(plan.ranks):
            own = folder / f"{engine.name}-{port}-{rank}"
            flags, more = (
                as_own_host(rank, plan.ranks, meeting_port) if plan.ranks > 1 else ([], {})
            )
            # Servers that compile at the same time would write each other's files.
            more |= {"VLLM_CACHE_ROOT": str(own / "cache"), **dict(plan.variables)}
            self.nodes.append(Node(plan.setup, command + flags, variables | more, own))
        self.head = self.nodes[0]

    def __str__(self) -> str:
        return f"{self.engine.title} {self.plan.model.name}, {self.plan.setup.name}"

    def warm_up(self) -> None:
        """Waits until it serves, and has it compile the kernels that the loads need."""
        deadline = time.monotonic() + START_S
        while self.engine.ready_line not in self.head.output():
            ended = [node for node in self.nodes if node.process.poll() is not None]
            if ended or time.monotonic() > deadline:
                output = (ended or self.nodes)[0].output()
                raise RuntimeError(f"{self} did not start:\n{output[-4000:]}")
            time.sleep(1)
        for load in LOADS:
            Load(load.name, load.users, load.prompt_tokens, min(8, load.answer_tokens)).send(
                self.url
            )

    def core_pid(self) -> int:
        """Of the process that drives the GPU."""
        members = self.head.members()
        return next(pid for pid in members if members[pid].startswith(self.engine.core_title))

    def record(self, name: str, load: Load | None, seconds: float) -> tuple[list[Path], Served]:
        """Returns a recording from each node. Without a load, it is of an idle server."""
        paths = [node.folder / f"{name}.json" for node in self.nodes]
        with contextlib.ExitStack() as recordings:
            for node, path in zip(self.nodes, paths, strict=True):
                recordings.enter_context(recording_of(node.process.pid, path))
            if load:
                return paths, load.send(self.url, seconds)
            time.sleep(seconds)
            return paths, Served(int(seconds * 1e9), 0, 0, 0)

    def terminate(self) -> None:
        for node in self.nodes:
            node.process.terminate()

    def await_end(self) -> None:
        for node in self.nodes:
            node.process.wait(STOP_S)


@contextlib.contextmanager
def serving(engine: Engine, plans: list[Plan], folder: Path) -> Iterator[list[Server]]:
    """Gives a warm server for each plan, and leaves none of their processes behind."""
    servers: list[Server] = []
    with ThreadPoolExecutor(len(plans)) as pool:
        try:
            servers.extend(Server(engine, plan, folder) for plan in plans)
            list(pool.map(Server.warm_up, servers))
            yield servers
        finally:
            for node in (node for server in servers for node in server.nodes):
                node.kill()
