"""Reading stacks neither harms nor misreads the programs in stack_programs/hazards.py."""

import json
import sys
from pathlib import Path

import pytest

import fake_cuda
from documents import report
from light_runs import DENSE

PROGRAM = Path(__file__).parent / "stack_programs/hazards.py"


@pytest.fixture
def python(launch, build):
    def start(case, *options):
        env = {**fake_cuda.environment(build), **DENSE}
        return launch(sys.executable, "-B", PROGRAM, case, options=options, env=env)

    return start


def test_among_a_thousand_threads_the_main_one_is_shown_and_few_are_read(python):
    run = python("crowd")
    run.await_output("reads")
    # Each thread twice a second, and the stacks of 64 of them and of 100 samples.
    assert float(run.stdout.split()[0]) < 8000
    groups = json.loads(run.tell("stacks", "--json").stdout)["groups"]
    assert "crowd" in [group["frames"][-1]["function"] for group in groups]
    run.finish()


def test_idle_time_goes_to_a_thread_that_only_replays(python):
    run = python("replays")
    run.finish()
    assert report(run.output)["idle_lines"][0]["function"] == "serve"
