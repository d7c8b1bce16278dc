"""Memory is flat, but for the leak that we estimate. GRAPHSIGNAL_CUPTI_PATH picks a version."""

import sys

import pytest

LAUNCHES = 400000


@pytest.mark.parametrize(
    ("command", "mode"),
    [
        ("growth.cu eager", "graph"),
        ("growth.cu default-stream", "graph"),
        ("growth.cu after-capture", "graph"),
        ("growth.cu after-capture", "node"),
        ("growth.cu after-capture-elsewhere", "graph"),
        ("growth.cu replay", "graph"),
        ("growth.cu replay", "auto"),
        ("growth.cu replay", "node"),
        ("growth.py eager", "graph"),
        ("growth.py after-capture", "graph"),
    ],
)
def test_growth_is_what_we_estimate(launch, program, command, mode):
    name, work = command.split()
    python = [sys.executable] if name.endswith(".py") else []
    if python:
        pytest.importorskip("torch")
    run = launch(*python, program(name), work, options=[f"--cuda-graph-trace={mode}"])
    saved = run.finish(seconds=200)
    heap, resident = map(float, run.stdout.split())
    estimate = (saved.number("cuda_cupti_leak_estimate_bytes") or 0) / LAUNCHES
    version = saved.resources("process")[0]["attributes"]["cupti.version"]
    print(f"\n{version}, {command}, {mode}: heap {heap}, resident {resident}, ours {estimate}")
    # Only a thread that has captured leaks, and records do not tell threads apart.
    assert heap == pytest.approx(0 if work.endswith("elsewhere") else estimate, abs=2)
    # PyTorch launches a few kernels of its own to begin a capture.
    launches = sum(saved.kernels().values()) + sum(saved.graphs().values())
    assert LAUNCHES <= launches <= LAUNCHES + (10 if python else 0)
