"""--output: the run outlives its processes."""

import json
import os
import shutil
import signal

import pytest

from harness import wait_for
from launching import IDLE, is_gone, run_to_end, shell, sidecar_of


def saved_in(path):
    return json.loads(path.read_text())


def previous(path):
    return path.with_name(path.name + ".prev")


@pytest.mark.sanitized
def test_a_saved_run_is_the_signals_document_and_more(launch):
    run = launch(*IDLE)
    live = run.signals()
    saved = run.finish()
    assert set(saved) > set(live)
    assert saved["format"] == 1
    assert (saved["context"], saved["start_ns"]) == (live["context"], live["start_ns"])
    assert sorted(os.listdir(run.output.parent)) == ["run.json", "stderr", "stdout"]


def test_it_is_saved_unfinished_every_10_s_and_replaced_whole(launch):
    run = launch(*IDLE)
    wait_for(run.output.exists)
    with run.output.open() as held:
        first = json.load(held)
        wait_for(lambda: run.saved()["payload_ns"] > first["payload_ns"], seconds=30)
        held.seek(0)
        assert json.load(held) == first
    assert run.saved()["payload_ns"] - first["payload_ns"] > 9e9
    assert run.saved()["run"] == {"finished": False, "exit_status": None, "signal": None}
    assert run.finish()["run"]["finished"]
    assert not previous(run.output).exists()


def test_a_run_killed_with_all_our_processes_is_kept_by_the_next(launch):
    run = launch(*IDLE)
    wait_for(run.output.exists)
    sidecar = sidecar_of(run.process.pid)
    os.kill(sidecar, signal.SIGSTOP)
    run.close()
    os.kill(sidecar, signal.SIGKILL)
    killed = run.saved()
    assert not killed["run"]["finished"]
    run_to_end("--output", run.output, "true")
    assert saved_in(previous(run.output)) == killed


@pytest.mark.parametrize(
    ("ending", "kept"), [("exit 0", False), ("exit 1", True), ("kill $$", True)]
)
def test_only_a_failed_run_is_kept_as_prev(tmp_path, ending, kept):
    output = tmp_path / "run.json"
    run_to_end("--output", output, *shell(ending))
    first = saved_in(output)
    for _ in range(2):
        run_to_end("--output", output, "true")
    assert saved_in(output)["start_ns"] > first["start_ns"]
    assert saved_in(previous(output)) == first if kept else not previous(output).exists()


def test_a_restarted_sidecar_leaves_prev_alone(launch, tmp_path):
    output = tmp_path / "run.json"
    run_to_end("--output", output, "false")
    failed = saved_in(output)
    run = launch(*IDLE, options=["--output", output])
    run.output = output
    wait_for(lambda: previous(output).exists() and output.exists())
    sidecar = sidecar_of(run.process.pid)
    os.kill(sidecar, signal.SIGKILL)
    wait_for(lambda: is_gone(sidecar))
    run.get("/health")
    assert run.finish()["run"]["finished"]
    assert saved_in(previous(output)) == failed


@pytest.mark.parametrize("path", ["absent/run.json", ".", "file/run.json", "fifo", "loop", "ro/x"])
def test_an_unwritable_path_is_refused_first(tmp_path, path):
    if path == "ro/x" and os.geteuid() == 0:
        pytest.skip("root may write anywhere")
    (tmp_path / "file").touch()
    (tmp_path / "ro").mkdir(0o555)
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "fifo")
    done = run_to_end("--output", path, "echo", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"cannot write {path}: " in done.stderr


def test_a_command_that_never_starts_leaves_the_file_alone(tmp_path):
    (tmp_path / "run.json").write_text("earlier")
    assert run_to_end("-o", "run.json", "./absent", cwd=tmp_path).returncode == 127
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"run.json": "earlier"}


def test_a_link_and_a_mode_survive(tmp_path):
    (tmp_path / "target").touch(0o600)
    (tmp_path / "link").symlink_to("target")
    run_to_end("true", env={"GRAPHSIGNAL_OUTPUT": "link"}, cwd=tmp_path)
    assert saved_in(tmp_path / "target")["run"]["finished"]
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "target").stat().st_mode & 0o777 == 0o600


def test_a_private_file_stays_private_after_a_failed_run(tmp_path):
    output = tmp_path / "run.json"
    output.touch(0o600)
    for _ in range(2):
        run_to_end("--output", output, "false", umask=0o022)
    assert [path.stat().st_mode & 0o777 for path in (output, previous(output))] == [0o600] * 2


def test_a_failed_save_is_told_and_does_not_change_the_status(launch, tmp_path):
    output = tmp_path / "doomed/run.json"
    output.parent.mkdir()
    run = launch(*shell("cat; exit 3"), options=["--output", output])
    wait_for(output.exists)
    shutil.rmtree(output.parent)
    run.process.stdin.close()
    assert run.process.wait(20) == 3
    assert f"cannot save the run to {output}: No such file" in run.stderr
