"""`graphsignal doctor` with the real driver, its compiler and CUPTI."""

import importlib.util
import sys

import pytest

from doctoring import Examination


def test_it_traces_a_kernel_with_the_cupti_of_pytorch(build):
    if not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch")
    found = Examination(build / "bin/graphsignal", "--", sys.executable)
    print(f"\n{found}")
    assert found.status == 0
    assert found["NVML"].verdict == "ok"
    assert "imported torch" in found["CUPTI"].seen
    assert found["launch"].seen.startswith("One kernel was traced")


def test_it_tells_when_the_gpus_are_hidden(build):
    found = Examination(build / "bin/graphsignal", env={"CUDA_VISIBLE_DEVICES": ""})
    assert (found.status, found.named("FAILED")) == (1, ["GPUs"]), found
    assert "CUDA_ERROR_NO_DEVICE" in found["GPUs"].seen
