"""Idle time by line, from stack_programs/idling.py on the stand-in driver."""

import json
import shutil
import sys
import time
from pathlib import Path

import pytest
from recording import recording_of

import fake_cuda
from documents import graphsignal, report
from harness import wait_for
from light_runs import DENSE

PROGRAMS = Path(__file__).parent / "stack_programs"
PROGRAM = PROGRAMS / "idling.py"
MODES = [pytest.param([], id="exact"), pytest.param(["--light"], id="light")]


def line_of(comment):
    lines = PROGRAM.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if f"# {comment}" in text)


def shares(rows):
    return {row["line"]: row["share"] for row in rows}


@pytest.fixture
def idling(launch, build):
    def start(case, options=(), command=(PROGRAM,)):
        env = {**fake_cuda.environment(build), **DENSE, "PYTHONPATH": str(PROGRAMS)}
        return launch(sys.executable, "-B", *command, case, options=options, env=env)

    return start


@pytest.mark.parametrize("options", MODES)
def test_the_steps_idle_time_goes_to_its_line_and_warm_up_does_not(idling, options):
    run = idling("sleep", options)
    saved = run.finish()
    result = report(run.output)
    first = result["idle_lines"][0]
    assert (first["file"], first["line"]) == (str(PROGRAM), line_of("api_key"))
    assert (first["function"], first["estimated"]) == ("step", bool(options))
    assert first["share"] == pytest.approx(float(run.stdout), abs=0.15)
    assert result["lines_of"] == "steps"
    assert not {line_of("loading"), line_of("the way out")} & shares(result["idle_lines"]).keys()
    assert result["wait_lines"][0]["line"] == line_of("the wait")

    assert first["text"] == 'time.sleep(0.03)  # api_key: str = "[redacted]'
    assert "abcdef0123" not in json.dumps(saved)
    place = f"`{first['text']}`, idling.py:{first['line']}"
    assert place in next(f["evidence"] for f in result["findings"] if f["id"] == "idle_gaps")
    shown = graphsignal("report", run.output, env={"COLUMNS": "200"}).stdout
    assert f"% of the step: the GPU waits for the host in {place}\n" in shown


@pytest.mark.parametrize("options", MODES)
def test_a_line_that_runs_beside_the_gpu_is_not_blamed(idling, options):
    run = idling("overlap", options)
    run.finish()
    result = report(run.output)
    # On a busy machine the sleep can outlast the queued work.
    idle = 1 - result["steps"]["gpu_ns"] / result["steps"]["mean_ns"]
    assert shares(result["idle_lines"]).get(line_of("api_key"), 0) < idle + 0.1


@pytest.mark.parametrize("options", MODES)
def test_threads_that_wait_side_by_side_take_no_more_than_the_whole(idling, options):
    run = idling("", options, command=(PROGRAMS / "waiting.py",))
    run.finish()
    (line,) = report(run.output)["wait_lines"]
    assert line["text"] == "gpu.driver.cuStreamSynchronize(stream)"
    assert 0.5 < line["share"] <= 1


@pytest.mark.parametrize("options", MODES)
def test_a_stall_shows_while_it_lasts_and_a_pause_charges_nothing(idling, options):
    run = idling("stall", options)
    run.await_output("stalled")

    def stalled_ns():
        rows = json.loads(run.get("/report"))["idle_lines"] or []
        return sum(row["ns"] for row in rows if row["line"] == line_of("the stall"))

    wait_for(stalled_ns, 30)
    assert run.tell("pause").returncode == 0
    traced = run.signals().number("cuda_traced_nanoseconds")
    run.signals_when(lambda signals: signals.number("cuda_trace_coverage") < 0.85, 30)
    assert run.finish().number("cuda_sampled_nanoseconds") < traced


@pytest.mark.parametrize("options", MODES)
def test_a_recording_has_no_idle_time_from_before_it(idling, tmp_path, options):
    run, path = idling("serve", options), tmp_path / "recording.json"
    run.await_output("ready")
    time.sleep(2)
    with recording_of(run.process.pid, path):
        run.send("\n".join(["request"] * 20))
        run.await_output("served\n" * 20)
    result = report(path)
    assert result["kernels"]
    assert sum(row["ns"] for row in result["idle_lines"]) < result["duration_ns"] + 10**9


def test_the_text_of_a_file_that_has_changed_is_not_shown(idling, tmp_path):
    script = shutil.copy(PROGRAM, tmp_path)
    start = (
        f"import os, runpy, time; time.sleep(0.1); os.utime({script!r}); runpy.run_path({script!r})"
    )
    run = idling("stall", command=["-c", start])
    run.await_output("stalled")
    run.finish()
    first = report(run.output)["idle_lines"][0]
    assert (first["line"], first["function"], first["text"]) == (line_of("loading"), "start", None)


def test_without_stacks_the_lines_are_unknown(idling):
    run = idling("stall", ["--no-stacks"])
    run.finish()
    result = report(run.output)
    assert [result[key] for key in ("lines", "idle_lines", "wait_lines", "phases")] == [None] * 4
