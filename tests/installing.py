"""Finds what `make dist` built, and installs it as a user would."""

import subprocess
import sys
import venv

from harness import ROOT


def built(pattern):
    """The one such file in dist/, or None."""
    found = list((ROOT / "dist").glob(pattern))
    assert len(found) <= 1, found
    return found[0] if found else None


def pip(prefix, *words):
    """Runs our own pip on a venv, which is made if it is new and then holds nothing at all."""
    if not prefix.exists():
        venv.create(prefix, symlinks=True)
    command = [sys.executable, "-m", "pip", "--python", prefix / "bin/python", "-q", *words]
    subprocess.run(command, cwd=prefix, check=True, timeout=900)
    return prefix
