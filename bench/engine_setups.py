"""How to start each real inference engine, from what tools/engines/pack.py has fetched."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine_models import Model
from ports import free_port
from setups import HERE

FETCHED = Path(os.environ.get("GRAPHSIGNAL_ENGINES", HERE.parent / ".deps/engines"))
HOST = "127.0.0.1"
LONGEST_REQUEST = 4096
MOST_REQUESTS = 64
# A longer batch of prompts runs without graphs.
MOST_GRAPHED_TOKENS = 512

OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": HOST,
    "SGLANG_HOST_IP": HOST,
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
}


def vllm_arguments(folder: Path, model: Model, cache_tokens: int) -> list[str]:
    return [
        *["-m", "vllm.entrypoints.cli.main", "serve", str(folder)],
        f"--max-model-len={LONGEST_REQUEST}",
        f"--max-num-seqs={MOST_REQUESTS}",
        f"--max-cudagraph-capture-size={MOST_GRAPHED_TOKENS}",
        # With a size given, it does not measure the free memory, which its neighbours change.
        f"--kv-cache-memory-bytes={cache_tokens * model.cache_bytes_per_token}",
        "--gpu-memory-utilization=0.05",
        "--disable-uvicorn-access-log",
    ]


def sglang_arguments(folder: Path, model: Model, cache_tokens: int) -> list[str]:
    return [
        *["-m", "sglang.launch_server", f"--model-path={folder}"],
        f"--context-length={LONGEST_REQUEST}",
        f"--max-running-requests={MOST_REQUESTS}",
        f"--cuda-graph-max-bs-decode={MOST_REQUESTS}",
        f"--cuda-graph-max-bs-prefill={MOST_GRAPHED_TOKENS}",
        # The tokens set the cache's size. The fraction must only allow it beside the neighbours.
        f"--max-total-tokens={cache_tokens}",
        "--mem-fraction-static=0.97",
        # The archive has no room for FlashAttention, and FlashInfer would compile for minutes.
        "--attention-backend=triton",
        "--sampling-backend=pytorch",
        "--grammar-backend=none",
        "--mm-feature-transport=cpu",
        # Otherwise each idle neighbour would keep a core busy.
        "--sleep-on-idle",
        f"--nccl-port={free_port()}",
        # graphsignal-run would add this. A bare server gets it too, to do the same work.
        "--enable-metrics",
        "--log-level-http=warning",
    ]


@dataclass(frozen=True)
class Engine:
    name: str
    title: str
    arguments: Callable[[Path, Model, int], list[str]]
    variables: tuple[tuple[str, str], ...]
    ready_line: str
    core_title: str  # How the title of the process that drives the GPU starts.

    @property
    def _archive(self) -> Path:
        return FETCHED / f"{self.name}.tar.xz"

    @property
    def _own_python(self) -> Path:
        return FETCHED / self.name / "bin/python"

    def is_at_hand(self) -> bool:
        fetched = self._own_python.exists() or self._archive.exists()
        return fetched or importlib.util.find_spec(self.name) is not None

    def prepare(self, folder: Path) -> tuple[str, dict[str, str]]:
        """Returns the Python that has it, and its variables. An archive is unpacked in `folder`."""
        variables = {**OFFLINE, **dict(self.variables), "OMP_NUM_THREADS": "2"}
        # Compiled kernels and Python's bytecode are shared by the servers, and stay out of home.
        variables |= {"HOME": str(folder), "XDG_STATE_HOME": str(folder), "PYTHONUNBUFFERED": "1"}
        if self._own_python.exists():
            tools = f"{self._own_python.parent}:{os.environ['PATH']}"
            return str(self._own_python), variables | {"PATH": tools}
        if self._archive.exists():
            site = folder / self.name
            if not site.exists():
                site.mkdir()
                subprocess.run(["tar", "-xf", self._archive, "-C", site], check=True)
            paths = [str(site), *filter(None, [os.environ.get("PYTHONPATH")])]
            variables |= {"PYTHONPATH": ":".join(paths), "PYTHONDONTWRITEBYTECODE": ""}
        torch = importlib.util.find_spec("torch")
        if torch and torch.cached and not Path(torch.cached).exists():
            # In a read-only image, every process would compile all of PyTorch anew.
            variables["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
        return sys.executable, variables


VLLM = Engine(
    "vllm",
    "vLLM",
    vllm_arguments,
    variables=(("VLLM_USE_FLASHINFER_SAMPLER", "0"), ("VLLM_USE_DEEP_GEMM", "0")),
    ready_line="Application startup complete",
    core_title="VLLM::EngineCore",
)
SGLANG = Engine(
    "sglang",
    "SGLang",
    sglang_arguments,
    variables=(("SGLANG_ENABLE_JIT_DEEPGEMM", "0"),),
    ready_line="The server is fired up and ready to roll",
    core_title="sglang::scheduler",
)
ENGINES = [VLLM, SGLANG]
