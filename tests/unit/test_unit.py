"""Runs each cmocka program."""

import os
import subprocess
from pathlib import Path

import pytest

PROGRAMS = sorted(source.stem for source in Path(__file__).parent.glob("test_*.c"))


@pytest.mark.sanitized
@pytest.mark.parametrize("program", PROGRAMS)
def test_unit(build, program):
    done = subprocess.run(
        [build / "unit" / program],
        env={**os.environ, "TSAN_OPTIONS": "atexit_sleep_ms=0"},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
