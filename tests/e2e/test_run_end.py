"""What every run leaves behind: the last run, and the summary."""

import json
import os
import pty
import select

import pytest

from harness import Signals, wait_for

pytest_plugins = ["fake_cuda"]


@pytest.mark.sanitized
def test_the_last_run_is_saved_for_the_user_alone(cuda, tmp_path):
    path = tmp_path / "state/graphsignal/last-run.json"
    path.parent.mkdir(parents=True)
    path.write_text("an older run")
    path.chmod(0o644)
    cuda("kernel k count=3").finish()
    wait_for(lambda: path.read_text().startswith("{"))
    assert Signals(json.loads(path.read_text())).kernels() == {"k": 3}
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_last_run_goes_under_home_by_default(launch, tmp_path):
    launch("true", env={"XDG_STATE_HOME": "", "HOME": str(tmp_path)}).finish()
    path = tmp_path / ".local/state/graphsignal/last-run.json"
    wait_for(path.exists)
    assert json.loads(path.read_text())["run"]["exit_status"] == 0


def test_a_state_folder_that_cannot_be_written_is_no_error(launch, tmp_path):
    (tmp_path / "file").touch()
    run = launch("true", env={"XDG_STATE_HOME": str(tmp_path / "file")})
    run.finish()
    assert [line for line in run.stderr.splitlines() if "listening on" not in line] == []


@pytest.mark.parametrize(
    ("on_terminal", "options", "expected"),
    [
        (True, [], True),
        (True, ["--no-summary"], False),
        (False, [], False),
        (False, ["--summary"], True),
    ],
)
def test_the_summary_is_for_a_terminal_unless_told_otherwise(cuda, on_terminal, options, expected):
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    run = cuda("kernel _Z7hottestv ns=5000", options=options, stderr=writer)
    run.finish()
    os.write(writer, b"the end")
    said = b""
    while not said.endswith(b"the end") and select.select([reader], [], [], 20)[0]:
        said += os.read(reader, 65536)
    os.close(reader)
    os.close(writer)
    assert (b"hottest" in said) == expected
    assert not run.stdout
