"""A thread whose cancellation is pending gets through calls that would not act on it without us."""

import sys
from pathlib import Path

import pytest

import fake_cuda
from light_runs import DENSE

PROGRAM = Path(__file__).parent / "stack_programs/cancelling.py"


@pytest.mark.parametrize(
    ("call", "option"),
    [
        ("launches", "--stacks"),
        ("launches", "--light"),
        ("start", "--stacks"),
        ("start", "--light"),
        ("first_range", "--nvtx"),
        ("fork", "--stacks"),
    ],
)
def test_a_thread_is_not_cancelled_in_our_code(launch, build, call, option):
    env = {**fake_cuda.environment(build), **DENSE}
    run = launch(sys.executable, "-B", PROGRAM, call, options=[option], env=env)
    assert run.finish().kernels() == {"add": 101}
