"""Runs each libFuzzer target briefly. FUZZ_SECONDS=600 makes it a search."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

HERE = Path(__file__).parent
BASE = ["base/clock.c", "base/hash.c", "base/list.c", "base/text.c", "base/utf8.c"]
SOURCES = {
    "console": ["sources/console/line.c", "sources/console/parser.c"],
}


@pytest.mark.parametrize("target", SOURCES)
def test_fuzz(target, tmp_path):
    if not shutil.which("clang"):
        pytest.skip("clang is not installed")
    flags = ["-g", "-D_GNU_SOURCE", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover"]
    files = [HERE / f"{target}.c", *BASE, *SOURCES[target]]
    command = ["clang", *flags, "-I.", *files, "-lm", "-o", tmp_path / target]
    subprocess.run(command, cwd=ROOT / "src", check=True)
    seconds = os.environ.get("FUZZ_SECONDS")
    limits = [f"-max_total_time={seconds}"] if seconds else ["-runs=10000", "-seed=1"]
    done = subprocess.run(
        [tmp_path / target, f"-seed_inputs={HERE / target}.seed", "-max_len=16384", *limits],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-4000:]
