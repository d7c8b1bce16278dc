"""Each mode survives 1,000 switches under a workload that checks its results."""

import itertools
import subprocess
import sys
import time

import pytest

CYCLES = 1000


@pytest.fixture(scope="module")
def backtraces(program, tmp_path_factory):
    library = tmp_path_factory.mktemp("backtrace") / "backtrace.so"
    subprocess.run(["cc", "-shared", "-fPIC", program("backtrace.c"), "-o", library], check=True)
    return {"LD_PRELOAD": str(library)}


@pytest.fixture(params=["stress.cu graphs", "stress.py threads", "stress.py global"])
def stress(request, launch, program, backtraces):
    name, how = request.param.split()
    if name.endswith(".py"):
        pytest.importorskip("torch")

    def start(*options):
        python = [sys.executable] if name.endswith(".py") else []
        run = launch(*python, program(name), how, options=options, env=backtraces)
        run.await_output("ready", seconds=120)
        return run

    return start


def finish(run):
    """Returns the saved run, and how many replays the workload says that it made."""
    saved = run.finish()
    assert saved.complaints() == []
    return saved, int(run.stdout.split()[-1])


def obey(run, *words):
    done = run.tell(*words)
    assert done.returncode == 0, done.stderr + run.stderr[-6000:]


def test_auto_counts_every_replay(stress):
    run = stress("--cuda-graph-trace=auto")
    time.sleep(3)
    saved, replays = finish(run)
    opened = saved.opened_replays()
    print(f"\n{replays} replays, {opened} with their kernels, lost {saved.losses()}")
    assert sum(saved.graphs().values()) == opened == replays
    assert saved.losses() == {}


@pytest.mark.parametrize(
    ("mode", "commands"),
    [
        ("graph", ["pause", "resume"]),
        ("node", ["pause", "resume", "mode auto", "pause", "resume", "mode node"]),
    ],
    ids=["graph", "node-and-auto"],
)
def test_changing_mode_and_pausing(stress, mode, commands):
    run = stress(f"--cuda-graph-trace={mode}")
    for command in itertools.islice(itertools.cycle(commands), CYCLES):
        obey(run, *command.split())
    saved, replays = finish(run)
    print(f"\n{replays} replays, {sum(saved.graphs().values())} counted, lost {saved.losses()}")
    assert 0.05 * replays < sum(saved.graphs().values()) < replays
    assert saved.losses() == {}


@pytest.mark.parametrize(
    ("stress", "option", "command"),
    [
        ("stress.cu replays", "--paused", "resume"),
        ("stress.py replays", "--paused", "resume"),
        ("stress.py replays", "--light", "mode node"),
        ("stress.py global", "--light", "mode node"),
    ],
    indirect=["stress"],
)
def test_attaching_late(stress, option, command):
    """It may have to wait for a break in the launches, and must do no harm meanwhile.

    Other programs that keep making graphs can crash, as docs/limits.md says.
    """
    run = stress(option)
    resumed = run.tell(*command.split())
    time.sleep(1)
    saved, replays = finish(run)
    print(f"\n{replays} replays, {sum(saved.kernels().values())} kernels; {resumed.stderr}")
    assert saved.kernels() if resumed.returncode == 0 else "has not answered" in resumed.stderr


def test_a_paused_run_leaves_torch_profiler_alone_and_resumes(launch):
    pytest.importorskip("torch")
    script = """import sys, torch
x = torch.ones(8, device="cuda")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as run:
    (x + x).sum().item()
print("kernels", sum(e.device_type.name == "CUDA" for e in run.events()), flush=True)
sys.stdin.read()"""
    run = launch(sys.executable, "-c", script, options=["--paused"])
    run.await_output("kernels", seconds=120)
    assert int(run.stdout.split()[-1]) >= 2
    assert run.signals_when(lambda s: s.number("gpu_memory_used_bytes")).kernels() == {}
    resumed = run.tell("resume")
    print(f"\n{resumed.stderr}{run.finish().messages()}")
    assert resumed.returncode == 0 or "cannot use CUPTI" in resumed.stderr
