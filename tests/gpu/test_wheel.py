"""The wheel of `make dist`, or the one that GRAPHSIGNAL_WHEEL names, in a clean environment."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

from doctoring import Examination
from harness import Run
from installing import built, pip

STEPS = 25
PROGRAM = f"""
import torch
x = torch.ones(1024, device="cuda")
for _ in range({STEPS}):
    x.sin_()
print(x.cpu().numel())
"""


def test_it_passes_doctor_and_profiles_pytorch(tmp_path):
    wheel = os.environ.get("GRAPHSIGNAL_WHEEL") or built("*.whl")
    if not wheel or not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch, and a wheel from `make dist`")
    prefix = pip(tmp_path / "env", "install", "--no-index", Path(wheel).resolve())

    found = Examination(prefix / "bin/graphsignal", "--", sys.executable)
    print(f"\n{found}")
    assert found.status == 0
    assert found["injection"].seen.startswith(str(prefix.resolve()))

    with Run(tmp_path / "run", [sys.executable, "-c", PROGRAM], build=prefix) as run:
        saved = run.finish()
    assert run.stdout == "1024\n"
    assert max(saved.kernels().values()) == STEPS
    assert saved.losses() == {}
    (cupti,) = {p["attributes"].get("cupti.path") for p in saved.resources("process")} - {None}
    assert f" at {cupti}. " in found["CUPTI"].seen
