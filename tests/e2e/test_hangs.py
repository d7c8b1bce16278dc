"""`graphsignal stacks` and the sampler behind it, on the programs in stack_programs/hanging.py."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest

import fake_cuda
from documents import START, Document, graphsignal, report
from harness import wait_for
from light_runs import DENSE
from pythons import SUPPORTED, TOO_OLD, interpreter
from stack_documents import add_stacks

PROGRAM = Path(__file__).parent / "stack_programs/hanging.py"
MODES = [pytest.param([], id="default"), pytest.param(["--light"], id="light")]
S = 10**9


@pytest.fixture
def python(launch, build):
    def start(case, *options, executable=sys.executable):
        env = {**fake_cuda.environment(build), **DENSE}
        return launch(executable, "-B", "-Wignore", PROGRAM, case, options=options, env=env)

    return start


def line_of(text):
    return next(i for i, line in enumerate(PROGRAM.read_text().splitlines(), 1) if text in line)


def groups_when(run, condition):
    def look():
        told = run.tell("stacks", "--json")
        groups = json.loads(told.stdout)["groups"] if told.returncode == 0 else []
        return groups and condition(groups) and groups

    return wait_for(look, 60, "the threads to stand still")


def ranks_of(group):
    return [thread["rank"] for thread in group["threads"]]


def is_hung(groups):
    return any(len(g["threads"]) == 3 and g["waiting_ns"] > 5 * S for g in groups) and any(
        ranks_of(g) == ["2"] and g["seen_ns"] > 5 * S for g in groups
    )


@pytest.mark.parametrize("options", MODES)
def test_the_rank_that_sleeps_stands_out(python, options, tmp_path):
    run = python("job", *options)
    odd, waiting, launcher, heartbeats = groups_when(run, is_hung)
    assert launcher["frames"][-1]["function"] == "job"
    assert (ranks_of(odd), odd["wait"]) == (["2"], None)
    assert [frame["function"] for frame in odd["frames"]] == ["<module>", "rank", "load_batch"]
    assert odd["frames"][-1]["line"] == line_of("time.sleep(1e6)")
    assert (ranks_of(waiting), waiting["wait"]) == (["0", "1", "3"], "stream")
    assert waiting["frames"][-1]["line"] == line_of("# For the others.")
    if options:
        assert odd["last_launched"] == {"kernel": "forward"}
        assert waiting["last_launched"] == {"kernel": "all_reduce"}
    else:
        assert odd["last_finished"] == {"kernel": "forward"}
        assert odd["last_launched"] is None
    assert (len(heartbeats["threads"]), heartbeats["drives_gpu"]) == (4, False)

    pid = int(odd["threads"][0]["pid"])
    place = f"`time.sleep(1e6)`, hanging.py:{line_of('time.sleep(1e6)')}"
    text = " ".join(run.tell("stacks").stdout.split())
    assert text.startswith("Waiting for the GPU: ranks 0-1, 3, at `gpu.wait()")
    assert f"Not waiting for it: rank 2 (pid {pid}), at {place}, for " in text
    assert text.index("Rank 2 (pid") < text.index("Ranks 0-1, 3, main thread; waiting for a stream")

    # A killed job still tells where it hung; the finding needs a wait of 30 s.
    saved = run.finish()
    assert "as it stood just before it ended" in " ".join(
        graphsignal("stacks", run.output).stdout.split()
    )
    for wait in saved.series("cuda_sync_in_progress_nanoseconds"):
        wait["stats"]["value"] += 30 * S
    (tmp_path / "later.json").write_text(json.dumps(saved))
    findings = {finding["id"]: finding for finding in report(tmp_path / "later.json")["findings"]}
    assert f"rank 2 (pid {pid}), which ended at {place}" in findings["long_wait"]["evidence"]


def test_a_stopped_process_is_not_shown_as_current(python):
    run = python("reading")
    (group,) = groups_when(run, bool)
    pid = int(group["threads"][0]["pid"])
    os.kill(pid, signal.SIGSTOP)
    groups_when(run, lambda groups: groups[0]["age_ns"] > 5 * S)
    assert "so it may be stopped" in " ".join(run.tell("stacks").stdout.split())
    os.kill(pid, signal.SIGCONT)
    run.finish()


def test_a_paused_run_has_its_threads_but_no_samples(python):
    run = python("reading", "--paused")
    (group,) = groups_when(run, lambda groups: groups[0]["seen_ns"] > S)
    assert group["frames"][-1]["function"] == "reading"
    assert not run.finish().series("cuda_stack_idle_nanoseconds")


def test_a_run_that_exited_in_order_stands_nowhere(python):
    run = python("reading")
    groups_when(run, bool)
    run.finish()
    assert "exited in order" in graphsignal("stacks", run.output, status=1).stderr


@pytest.mark.parametrize("options", MODES)
def test_no_stacks_starts_no_thread_and_opens_no_memory(python, options):
    run = python("reading", "--no-stacks", *options)
    signals = run.signals_when(lambda signals: signals.kernels())
    process = Path("/proc", signals.series("cuda_kernels_nanoseconds")[0]["tags"]["process.pid"])
    assert "graphsignal-st\n" not in [name.read_text() for name in process.glob("task/*/comm")]
    assert run.tell("stacks").returncode == 1
    assert "stacks" not in run.finish()


@pytest.mark.parametrize("version", SUPPORTED)
def test_threads_forks_and_shutdown_do_no_harm(python, version):
    options = ["--light"] if SUPPORTED.index(version) % 2 else ["--stacks"]
    run = python("threads_and_forks", *options, executable=interpreter(version))
    saved = run.finish()
    assert saved.kernels()["add"] == 800
    assert re.fullmatch(r"graphsignal-run: listening on \S+\n", run.stderr)
    assert "work" in {stack["function"] for stack in saved["stacks"]}


def test_an_unknown_interpreter_gets_no_stacks_and_one_message(python):
    saved = python("threads_and_forks", "--stacks", executable=interpreter(TOO_OLD)).finish()
    assert saved.kernels()["add"] == 800
    assert not any(file.endswith(".py") for file in saved.get("stack_files", []))
    (message,) = [message for message in saved.messages() if "Python" in message]
    assert f"this build of Python {TOO_OLD}." in message


def test_native_frames_have_no_line_and_those_of_libraries_are_folded():
    library = "/usr/lib/x86_64-linux-gnu/libcublas.so.13"
    frames = [("main", "/job/solver", 0), *((f"inner{i}", library, 0) for i in range(12))]
    document = add_stacks(Document(), {"process.pid": "7"}, wait=[(frames, S)])
    for stack in document.content["stacks"]:
        stack["native"] = True
    thread = {"id": 7, "is_main": True, "stack": document.content["stacks"][-1]["id"]}
    census = {"taken_ns": START + 10 * S, "threads": [thread]}
    process = {"kind": "process", "tags": {"process.pid": "7"}, "census": census}
    document.content["resources"].append(process)
    shown = graphsignal("stacks", "-", input=document.text().encode()).stdout
    assert "  solver in main\n" in shown and "(3 frames in libraries)" in shown, shown
