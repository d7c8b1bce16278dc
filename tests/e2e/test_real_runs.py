"""Runs saved on an H200, in format 1. Every later release must open them, so none is replaced."""

import gzip
import json
import re

import pytest

import planted
from documents import Document, finding_ids, graphsignal, report
from harness import ROOT
from stack_documents import FORWARD, describe_stack

FIXTURES = ROOT / "tests/fixtures"


def test_each_planted_fault_is_named():
    planted.check_faults(FIXTURES)


def test_two_batch_sizes_show_with_their_own_times():
    assert planted.graph_times(FIXTURES) == {300: 60038, 200: 279875}


def test_overlapping_kernels_count_once_as_busy():
    shown = report(FIXTURES / "overlap.json")
    assert shown["gpus"][0]["busy_ns"] == pytest.approx(208.5e6, abs=1e5)
    assert shown["gpu_ns"] == pytest.approx(236.4e6, abs=1e5)


def test_a_real_step_takes_what_its_program_printed():
    for name, printed_ms in (("llama", 65.12), ("llama-light", 57.79)):
        steps = report(ROOT / f"tests/fixtures/{name}.json")["steps"]
        assert abs(steps["mean_ns"] / 1e6 / printed_ms - 1) < 0.01
        assert steps["launches"] == 989


def resnet(name):
    """A run of tests/gpu/programs/classifier.py."""
    return report(FIXTURES / f"resnet/{name}.json.gz")


@pytest.mark.parametrize(("name", "printed"), [("loading", 0.852), ("loading-light", 0.863)])
def test_a_real_loader_has_the_share_that_its_program_printed(name, printed):
    shown = resnet(name)
    assert finding_ids(shown) == ["data_loader"]
    assert shown["idle_lines"][0]["text"] == "pictures, labels = next(batches)"
    assert shown["idle_lines"][0]["share"] == pytest.approx(printed, abs=0.02)


@pytest.mark.parametrize("name", ["gradlog", "gradlog-light"])
def test_fewer_reads_can_win_only_the_time_at_their_lines(name):
    shown = resnet(name)
    (finding,) = shown["findings"]
    rows = shown["idle_lines"] + shown["wait_lines"]
    reads_ns = sum(row["ns_per_step"] for row in rows if ".norm().item()" in (row["text"] or ""))
    assert finding["id"] == "host_syncs"
    assert finding["gain_per_step_ns"] == pytest.approx(reads_ns, rel=0.1)


@pytest.mark.parametrize("callee", ["numpy", "torch"])
def test_only_idleness_in_pytorchs_own_calls_is_launch_bound(callee):
    run = Document()
    run.content = json.loads(
        gzip.decompress((FIXTURES / "resnet/cached-light.json.gz").read_bytes())
    )
    (idle,) = [m for m in run.content["metrics"] if m["name"] == "cuda_stack_idle_nanoseconds"]
    frames = idle["stats"]["frames"]
    totals = {key: sum(f.get(key, 0) for f in frames) for key in ("value", "step_value")}
    stack = [*FORWARD, ("sort", f"/venv/lib/python3.12/site-packages/{callee}/sorting.py", 1)]
    counts = {"samples": 100, "step_samples": 100}
    frames[:] = [{**frames[0], **totals, **counts, "name": describe_stack(run, stack)}]
    (finding,) = run.report()["findings"]
    assert finding["id"] == ("launch_bound" if callee == "torch" else "idle_gaps")
    assert ("Make that line faster" in finding["next_step"]) == (callee == "numpy")


def test_a_second_of_a_server_on_a_busy_host_gives_no_verdict():
    """One server and one load, whose time to the next token differed by 40%."""
    runs = [FIXTURES / f"vllm/1b-short-light{again}.json.gz" for again in ("", "-again")]
    result = json.loads(graphsignal("diff", "--json", "--fail-above=5", *runs, status=2).stdout)
    assert result["verdict"] == "unknown" and result["wall"]["change"] > 0.3
    assert "load differs" not in str(result["warnings"])
    assert json.loads(graphsignal("diff", "--json", *runs[::-1]).stdout)["verdict"] == "unknown"


@pytest.mark.parametrize(("page", "count"), [("docs/tuning.md", 3), ("README.md", 1)])
def test_a_guide_shows_what_the_commands_print(page, count):
    guide = (ROOT / page).read_text()
    examples = re.findall(r"\$ graphsignal (.*?)\n(.*?)```", guide, re.S)
    assert len(examples) == count
    for command, shown in examples:
        fails = int("--fail-above" in command)
        done = graphsignal(*command.split(), cwd=ROOT, env={"COLUMNS": "100"}, status=fails)
        assert set(shown.splitlines()) - {"..."} <= set(done.stdout.splitlines())
