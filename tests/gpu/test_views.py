"""With KEEP_RUNS set to a folder, the runs are left there, as those of tests/fixtures were."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import planted

pytestmark = pytest.mark.alone


@pytest.fixture
def run_cases(launch, program, tmp_path):
    """Imports PyTorch in all of them at once, then gives each the GPU in turn."""
    pytest.importorskip("torch")
    folder = Path(os.environ.get("KEEP_RUNS", tmp_path))

    def run_all(*cases):
        runs = {case: launch(sys.executable, program("planted.py"), case) for case in cases}
        for run in runs.values():
            run.await_output("ready", seconds=120)
        for case, run in runs.items():
            saved = run.finish()
            shutil.copy(run.output, folder / f"{case}.json")
            assert (saved.losses(), saved.lost_detail()) == ({}, 0)
        return folder, runs

    return run_all


def test_each_planted_fault_is_named(run_cases):
    folder, _ = run_cases(*planted.FINDINGS)
    print(f"\n{planted.findings(folder)}")
    planted.check_faults(folder)


def test_two_batch_sizes_show_with_their_own_times(run_cases):
    folder, runs = run_cases("batches")
    small, large = map(float, runs["batches"].stdout.split()[1:])
    print(f"\nours {planted.graph_times(folder)}; CUDA events {small:.0f}, {large:.0f}")
    assert planted.graph_times(folder) == pytest.approx({300: small, 200: large}, rel=0.1)


def test_busy_time_agrees_with_torch_profiler(run_cases, program, tmp_path):
    trace = tmp_path / "torch.json"
    command = [sys.executable, program("planted.py"), "overlap-profiled", trace]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as reference:
        _, runs = run_cases("overlap")
    assert reference.returncode == 0
    busy = end = 0
    events = json.loads(trace.read_text())["traceEvents"]
    for start, length in sorted((e["ts"], e["dur"]) for e in events if e.get("cat") == "kernel"):
        busy += 1000 * max(0, start + length - max(start, end))
        end = max(end, start + length)
    saved = runs["overlap"].saved()
    ours = saved.number("cuda_device_busy_nanoseconds")
    total = saved.number("cuda_device_kernel_nanoseconds")
    print(f"\nbusy {ours / 1e6:.1f} ms of {total / 1e6:.1f}; torch.profiler {busy / 1e6:.1f} ms")
    assert ours == pytest.approx(busy, rel=0.02)
    assert total > 1.05 * ours
