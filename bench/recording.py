"""Records a live run for as long as a `with` block lasts."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from setups import BUILD


@contextlib.contextmanager
def recording_of(pid: int, path: Path) -> Iterator[None]:
    command: list[str | Path] = [BUILD / "bin/graphsignal", "record", "-o", path]
    command += ["--pid", str(pid), "--", "sh", "-c", "echo; cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout
        recorder.stdout.readline()
        yield
    if recorder.returncode:
        raise RuntimeError(f"recording {path} ended with {recorder.returncode}")
