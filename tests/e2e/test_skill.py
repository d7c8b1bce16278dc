"""The skill for coding agents, whose commands are run as written, and the brief forms of JSON."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fake_cuda
from documents import graphsignal
from harness import ROOT, wait_for
from stack_documents import training

SKILL = (ROOT / "skills/graphsignal/SKILL.md").read_text()
PROGRAMS = Path(__file__).parent / "stack_programs"
FIXTURES = ROOT / "tests/fixtures"
LIMIT = 4000


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_the_program_prints_the_skill_and_the_build_ships_it(build):
    assert graphsignal("skill").stdout == SKILL
    assert (build / "share/graphsignal-c/skills/graphsignal/SKILL.md").read_text() == SKILL
    assert re.match(r"---\nname: graphsignal\ndescription: [^\n]{50,1024}\n---\n", SKILL)


@pytest.fixture
def shell(build, tmp_path):
    """Runs a line in a folder that has the files which the skill names."""
    for name in ("train.py", "gpu.py"):
        shutil.copy(PROGRAMS / name, tmp_path)
    (tmp_path / "load_test.py").write_text("import time\ntime.sleep(1)\n")
    env = {
        **os.environ,
        **fake_cuda.environment(build),
        "PATH": f"{build}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "GRAPHSIGNAL_LISTEN_PORT": "0",
    }
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return lambda line: subprocess.Popen(
        f"exec {line}", shell=True, cwd=tmp_path, env=env, text=True, **pipes
    )


def test_its_commands_find_the_line_and_judge_the_change(shell, tmp_path):
    commands = re.findall(r"```sh\n(.*)\n```", SKILL) + re.findall(r"`(graphsignal .*?)`", SKILL)
    unused = set(commands)

    def run(part, statuses=(0,), option=""):
        (line,) = [line for line in commands if part in line]
        unused.remove(line)
        process = shell(line.replace(part, part + option))
        out, errors = process.communicate(timeout=120)
        assert process.returncode in statuses, errors
        return out

    run("-o before.json python train.py")
    brief = json.loads(run("report --brief"))
    line = brief["idle_lines"][0]
    assert (line["function"], line["text"]) == ("next_batch", "time.sleep(PREPARING_SECONDS)")
    assert f"train.py:{line['line']}" in run("report before.json")
    assert brief["verdict"]["id"] == brief["findings"][0]["id"]
    assert brief["memory_lines"][0]["bytes"] == brief["peak_memory_bytes"] == 64 << 20
    full = json.loads(run("report --json"))

    program = Path(line["file"])
    program.write_text(program.read_text().replace("SECONDS = 0.03", "SECONDS = 0.012"))
    run("-o after.json")
    diff = json.loads(run("diff --brief"))
    assert diff["verdict"] == diff["wall"]["verdict"] == "faster"
    run("--fail-above")

    (tmp_path / "serve").touch()
    server = shell("graphsignal-run --light python train.py")
    ours = f" --pid {server.pid}"  # Other tests have live runs too.
    try:
        wait_for(lambda: "train.py" in shell("graphsignal stacks" + ours).communicate()[0])
        assert "train.py" in run("graphsignal stacks", option=ours)
        (tmp_path / "before.json").unlink()
        run("graphsignal record", option=ours)
    finally:
        server.communicate(timeout=60)
    assert json.loads((tmp_path / "before.json").read_text())["metrics"]
    run("graphsignal doctor", statuses=(0, 1))
    assert unused == set()

    values = {"null", "faster", "slower", "same", "unknown"}
    values |= {"lost_records", "memory_growth", "gpu_oom"}  # Ids of findings.
    named = {word for key in re.findall(r"`([a-z_.]+)`", SKILL) for word in key.split(".")}
    assert named - values - keys_in([brief, diff]) == {"margin_ns"}
    assert "margin_ns" in full["kernels"][0]


def test_a_brief_of_a_real_run_is_small_and_agrees_with_the_whole_report():
    text = graphsignal("report", "--brief", FIXTURES / "llama.json").stdout
    brief, whole = (
        json.loads(text),
        json.loads(graphsignal("report", "--json", FIXTURES / "llama.json").stdout),
    )
    assert len(text.encode()) < LIMIT
    assert brief["verdict"]["id"] == "launch_bound"
    assert [f["id"] for f in brief["findings"]] == [f["id"] for f in whole["findings"]]
    assert brief["steps"].items() <= whole["steps"].items()
    assert brief["busy_share"] == round(whole["steps"]["busy_share"], 3)
    assert len(brief["kernels"]) == 5
    assert brief["idle_lines"] is None
    assert graphsignal("report", "--json", "--brief", FIXTURES / "llama.json").stdout == text


@pytest.mark.parametrize("filler", ["x", "🙂", "\x01"])
def test_no_text_makes_a_brief_large(filler, tmp_path):
    document = json.loads(training().text())
    document["stack_files"] = [
        filler * (900 // len(filler.encode())) + file for file in document["stack_files"]
    ]
    for stack in document["stacks"]:
        stack.update(function=filler * 500, text=filler * 200)
    (tmp_path / "run.json").write_text(json.dumps(document))
    text = graphsignal("report", "--brief", tmp_path / "run.json").stdout
    assert len(text.encode()) < LIMIT
    line = json.loads(text)["lines"][0]
    assert line["file"].startswith("...")
    assert line["file"].endswith(".py")


def test_a_brief_diff_names_the_row_that_fails():
    runs = (FIXTURES / "healthy.json", FIXTURES / "slower.json")
    text = graphsignal("diff", "--brief", "--fail-above=5", *runs, status=1).stdout
    assert len(text.encode()) < LIMIT
    assert json.loads(text)["failing_rows"] == [{"short_name": "spin_kernel", "change": 0.2}]


@pytest.mark.parametrize("other", [["--top=3"], ["--html"]])
def test_brief_refuses_options_that_it_would_ignore(other):
    assert "--brief" in graphsignal("report", "--brief", *other, "run.json", status=2).stderr


def test_a_live_run_serves_its_brief(launch):
    run = launch("cat")
    assert json.loads(run.get("/report?brief=1"))["verdict"]["id"] == "no_gpu_work"
    run.finish()
