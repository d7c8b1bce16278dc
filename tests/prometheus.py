"""Reads Prometheus's text format, and runs Prometheus's own programs."""

import re
import shutil
import subprocess

import pytest

from harness import ROOT


def program(name):
    found = shutil.which(name, path=ROOT / ".deps/prometheus/usr/bin") or shutil.which(name)
    return found or pytest.skip(f"{name} is not installed")


def promtool(*words, **more):
    return subprocess.run(
        [program("promtool"), *words], capture_output=True, text=True, timeout=60, **more
    )


def samples(text, name, by):
    """The values of a name's series, by one of their labels."""
    found = re.findall(rf'^{name}{{(?:.*,)?{by}="(.*?)"[,}}].*?(\S+)$', text, re.M)
    assert len(found) == len(dict(found))
    return {label: float(value) for label, value in found}
