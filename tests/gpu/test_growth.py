"""Memory is flat, but for the leak that we estimate. GRAPHSIGNAL_CUPTI_PATH picks a version."""

import pytest

LAUNCHES = 800000


@pytest.mark.parametrize(
    ("work", "mode"),
    [
        ("eager", "graph"),
        ("eager-after-capture", "graph"),
        ("eager-after-capture", "node"),
        ("replay", "graph"),
        ("replay", "auto"),
        ("replay", "node"),
    ],
)
def test_growth_is_what_we_estimate(launch, program, work, mode):
    run = launch(program("growth.cu"), work, options=[f"--cuda-graph-trace={mode}"])
    saved = run.finish(seconds=200)
    heap, resident = map(float, run.stdout.split())
    estimate = (saved.number("cuda_cupti_leak_estimate_bytes") or 0) / LAUNCHES
    version = saved.resources("process")[0]["attributes"]["cupti.version"]
    print(f"\nCUPTI {version}, {work}, {mode}: heap {heap}, resident {resident}, ours {estimate}")
    assert heap == pytest.approx(estimate, abs=2)
    assert sum(saved.kernels().values()) + sum(saved.graphs().values()) == LAUNCHES
