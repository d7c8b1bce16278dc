"""GPU memory as the driver's calls tell it, from the programs in stack_programs/."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest

import fake_cuda
from documents import finding_ids, graphsignal, report
from fake_cuda import gpu_uuid, step
from fake_nvml import FakeNvml
from harness import wait_for

PROGRAMS = Path(__file__).parent / "stack_programs"
MIB = 1 << 20
HELD = "cuda_memory_allocated_bytes"
PEAK = "cuda_memory_peak_bytes"
both_modes = pytest.mark.parametrize("mode", [[], ["--light"]], ids=["exact", "light"])


@pytest.fixture
def python(launch, build, tmp_path):
    def start(*options, program=("allocating.py",), env=None):
        variables = {
            **fake_cuda.environment(build),
            **FakeNvml(tmp_path, build).environment(),
            "FAKE_CUDA_GPUS": "0,1",
            "PYTHONPATH": str(PROGRAMS / "site-packages"),  # So that it counts as a library.
            **(env or {}),
        }
        command = [sys.executable, "-B", PROGRAMS / program[0], *program[1:]]
        return launch(*command, options=options, env=variables)

    return start


def held_after(run, functions, gpu=0):
    step(run, functions)
    signals = run.signals_when(lambda signals: signals.series(HELD))
    return signals.number(HELD, {"device.uuid": gpu_uuid(gpu)}) / MIB


def by_function(shown):
    return {row["function"]: row["bytes"] / MIB for row in shown["memory_lines"]}


def callers(saved):
    """The MiB that each function kept, of those that the program's helper `new` took for it."""
    stacks = {stack["id"]: stack for stack in saved["stacks"]}
    sums = {}
    for span in (span for track in saved["memory"] for span in track["spans"]):
        for name, size in span["stacks"].items():
            function = stacks[stacks[name]["caller"]]["function"]
            sums[function] = sums.get(function, 0) + size / MIB
    return {function: size for function, size in sums.items() if size}


@both_modes
def test_each_kind_of_allocation_counts_on_its_gpu_and_under_its_stack(python, mode):
    run = python(*mode)
    assert held_after(run, "each_kind") == 2 + 4 + 8 + 16 + 64
    assert held_after(run, "freed_again") == 94
    assert held_after(run, "", gpu=1) == 32
    saved = run.finish()
    assert saved.number(PEAK, {"device.uuid": gpu_uuid(0)}) == (94 + 64) * MIB
    assert not saved.series(HELD)
    assert callers(saved) == {
        "plain": 2,
        "managed": 4,
        "pitched": 8,
        "pooled": 32,  # Its high-water mark.
        "from_second_gpu": 32,
        "physical": 64,
    }
    assert (saved.losses(), saved.messages()) == ({}, [])


@both_modes
def test_physical_memory_lives_while_it_has_a_handle_or_a_mapping(python, mode):
    run = python(*mode)
    assert held_after(run, "released_while_mapped") == 60
    assert held_after(run, "unmapped_at_once") == 0
    assert held_after(run, "unmapped_and_kept") == 20
    assert held_after(run, "freed_as_nccl_does") == 20


@both_modes
@pytest.mark.parametrize("ending", ["reset", "released_for_good"])
def test_a_context_takes_only_its_own_memory_with_it(python, mode, ending):
    run = python(*mode)
    assert held_after(run, "plain physical in_own_context") == 2 + 64 + 16
    assert held_after(run, "released_once") == 82
    assert held_after(run, ending) == 80


@both_modes
def test_what_a_capture_allocates_is_the_graphs(python, mode):
    run = python(*mode)
    assert held_after(run, "plain captured") == 2
    assert sum(run.finish().graphs().values()) == 1


@both_modes
def test_addresses_that_threads_hand_to_each_other_count_once(python, mode):
    assert held_after(python(*mode), "on_threads") == 4 * 2


@both_modes
def test_pools_that_are_used_too_often_are_polled(python, mode):
    run = python(*mode)
    step(run, "pooled flood pooled plain")
    run.signals_when(lambda signals: signals.number(HELD) == 34 * MIB)
    step(run, "pooled")
    run.signals_when(lambda signals: signals.number(HELD) == 50 * MIB)


@pytest.mark.parametrize(("mode", "event"), [([], ""), ([], "cupti_fails"), (["--light"], "")])
def test_a_destroyed_pool_is_not_polled(python, mode, event):
    run = python(*mode)
    run.send(f"from_own_pool flood {event} own_pool_destroyed ; done")
    run.finish()


@both_modes
def test_without_stacks_the_totals_remain(python, mode):
    run = python(*mode, "--no-stacks")
    assert held_after(run, "plain physical") == 66
    run.finish()
    shown = report(run.output)
    assert (shown["memory"][0]["peak_bytes"], shown["memory_lines"]) == (66 * MIB, None)


def test_counting_goes_on_through_a_pause_and_a_change_to_cupti(python):
    run = python("--light")
    assert held_after(run, "plain") == 2
    assert run.tell("pause").returncode == 0
    assert held_after(run, "managed") == 6
    assert run.tell("resume").returncode == run.tell("mode", "node").returncode == 0
    assert held_after(run, "physical freed_again") == 70


def test_what_cupti_saw_only_in_part_is_a_lower_bound(python):
    run = python("--paused")
    step(run, "plain")
    assert run.tell("resume").returncode == 0
    step(run, "managed")
    assert not run.finish().series(PEAK)
    (use,) = report(run.output)["memory"]
    assert (use["bytes"], use["lower_bound"]) == (4 * MIB, True)
    assert "peak ≥4.00 MiB" in graphsignal("report", run.output).stdout


def test_a_window_and_a_recording_have_only_their_own_growth(python, tmp_path):
    run = python()

    def spans():
        return json.loads(run.get("/report"))["memory"][0]["history"]

    held_after(run, "physical")
    known = len(spans())
    wait_for(lambda: len(spans()) > known + 3)
    step(run, "managed")
    recent = json.loads(run.get("/report?window=2s"))
    assert (by_function(recent), recent["memory"][0]["bytes"]) == ({"new": 4}, 68 * MIB)
    wait_for(lambda: len(spans()) > known + 5)
    assert run.tell("record", "--for=1s", "-o", tmp_path / "part.json").returncode == 0
    recorded = report(tmp_path / "part.json")
    assert (recorded["memory_lines"], recorded["memory"][0]["peak_bytes"]) == ([], 68 * MIB)


@both_modes
@pytest.mark.parametrize(
    ("ending", "status", "finding"),
    [("raise_error", 1, "gpu_oom"), ("crash", -signal.SIGKILL, "failed")],
)
def test_a_refused_allocation_is_told_when_the_process_dies_of_it(
    python, mode, ending, status, finding
):
    run = python(*mode)
    run.send(f"physical too_much {ending}")
    assert run.finish(status).number("cuda_memory_refusals") == 1
    found = report(run.output)["findings"][0]
    assert found["id"] == finding
    assert "The driver refused 100 GiB to pid" in found["evidence"]
    assert re.search(
        r"allocating.py:\d+, when it held 64.0 MiB. It came at once.", found["evidence"]
    )


@both_modes
def test_a_segment_that_expands_until_it_is_refused_came_at_once(python, mode):
    run = python(*mode, env={"FAKE_CUDA_FREE_MIB": "1000"})
    run.send("plain expanded_too_far raise_error")
    run.finish(1)
    shown = report(run.output)
    assert (shown["memory"][0]["bytes"], shown["memory"][0]["peak_bytes"]) == (2 * MIB, 982 * MIB)
    assert "refused 20.0 MiB" in shown["findings"][0]["evidence"]
    assert "It came at once." in shown["findings"][0]["evidence"]


def test_a_leak_behind_a_caching_allocator(python):
    """The four run side by side, since each takes its time."""
    steady = [python(*mode, program=("leaking.py", 20)) for mode in ([], ["--light"])]
    refused = python(program=("leaking.py", 120), env={"FAKE_CUDA_FREE_MIB": "4000"})
    limited = python("--light", program=("leaking.py", 120, 4000))
    for run in steady:
        run.finish()
        steps, reserved = map(int, run.stdout.split())
        shown = report(run.output)
        (use,) = shown["memory"]
        assert use["bytes"] == use["peak_bytes"] == reserved
        assert 0.8 * reserved < use["bytes_after_warmup"] < reserved - 256 * MIB
        assert sum(row["bytes"] for row in shown["memory_lines"]) == reserved
        assert use["growth"]["bytes_per_second"] == pytest.approx(steps * 8 * MIB / 20, rel=0.1)
        assert use["growth"]["bytes_per_step"] == pytest.approx(8 * MIB, rel=0.1)
        assert finding_ids(shown)[0] == "memory_growth"
        grown = max(shown["memory_lines"], key=lambda row: row["bytes_after_warmup"])
        assert grown["file"].endswith("leaking.py")
        assert f"leaking.py:{grown['line']}. At that rate" in shown["findings"][0]["evidence"]
    for run, words in ((refused, "The driver refused"), (limited, "may be the program's own")):
        run.finish(1, seconds=120)
        shown = report(run.output)
        assert finding_ids(shown)[0] == "gpu_oom"
        assert "memory_growth" not in finding_ids(shown)
        assert words in shown["findings"][0]["evidence"]
        assert "It came by growth" in shown["findings"][0]["evidence"]
