"""Tests on real hardware. Those marked `alone` measure time, and need the GPU to themselves."""

import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="session", autouse=True)
def gpu():
    if subprocess.run([ROOT / "tools/has-gpu.sh"], check=False).returncode:
        pytest.skip("no NVIDIA GPU on this machine")


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Gives the path of a program in programs/, compiled first if it is CUDA."""

    def path_of(name):
        source = PROGRAMS / name  # An absolute path stays as it is.
        if source.suffix != ".cu":
            return source
        binary = BUILD / "gpu" / source.stem
        inputs = [source, PROGRAMS / "common.cuh", *ROOT.glob("include/*/*.h")]
        if not binary.exists() or binary.stat().st_mtime < max(i.stat().st_mtime for i in inputs):
            # Under another name first, since a test in another process may be running it.
            binary.parent.mkdir(exist_ok=True)
            fresh = binary.with_suffix("." + tmp_path_factory.getbasetemp().name)
            subprocess.run([ROOT / "tools/nvcc.sh", source, "-o", fresh], check=True)
            fresh.rename(binary)
        return binary

    return path_of
