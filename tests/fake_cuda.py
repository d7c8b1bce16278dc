"""Runs cuda-script on the stand-in driver and CUPTI; fakes/cuda/README.md lists its commands.

A test module gets the `cuda` fixture with `pytest_plugins = ["fake_cuda"]`.
That comes after its imports, too late for pytest to rewrite this module: PYTEST_DONT_REWRITE.
"""

import itertools
import re

import pytest

from harness import BUILD

_steps = itertools.count()


def folder(build=BUILD):
    return build / "fakes/cuda"


def program(build=BUILD):
    return folder(build) / "cuda-script"


def cupti(build=BUILD, major=13):
    return folder(build) / f"libcupti.so.{major}"


def environment(build=BUILD, major=13):
    """Names the stand-in CUPTI, without which the machine's real one could be found, and the
    folder from which programs in Python load the stand-in driver."""
    return {
        "GRAPHSIGNAL_CUPTI_PATH": str(cupti(build, major)),
        "FAKE_CUDA_FOLDER": str(folder(build)),
    }


def _uuid(prefix, byte):
    return "-".join([prefix, *(f"{byte:02x}" * size for size in (4, 2, 2, 2, 6))])


def gpu_uuid(index):
    return _uuid("GPU", 0x10 + index)


def mig_uuid(index):
    return _uuid("MIG", 0x80 + index)


def step(run, line="print"):
    """Has the program run a line, and waits until it and all before it are done."""
    marker = f"step {next(_steps)} done"
    run.send(f"{line} ; print {marker}")
    run.await_output(marker)


def printed_pids(run):
    """What the `pid` commands have printed so far."""
    return [int(pid) for pid in re.findall(r"^pid (\d+)$", run.stdout, re.MULTILINE)]


@pytest.fixture
def cuda(launch, build):
    """Starts cuda-script under graphsignal-run. It runs the lines, then waits on its stdin."""

    def start(*lines, major=13, env=None, **more):
        variables = {**environment(build, major), **(env or {})}
        return launch(program(build), *lines, env=variables, **more)

    return start
