"""A recording holds the work of its command, and none of our own waiting."""

import sys

import pytest
from recording import recording_of

from documents import S, report

pytestmark = pytest.mark.alone

BURSTS = """
import sys, time, torch
for line in sys.stdin:
    began = time.monotonic()
    for _ in range(1500):
        torch.cuda._sleep(4_000_000)
        torch.cuda.synchronize()
    print("took", time.monotonic() - began, line, flush=True)
"""


@pytest.mark.parametrize("mode", [(), ("--light",)], ids=["exact", "light"])
def test_a_recorded_burst_is_whole_and_busy(launch, tmp_path, mode):
    pytest.importorskip("torch")
    run = launch(sys.executable, "-c", BURSTS, options=mode)
    run.send("warm")
    run.await_output("warm", seconds=120)
    path = tmp_path / "burst.json"
    with recording_of(run.process.pid, path):
        run.send("measured")
        run.await_output("measured", seconds=60)
    result, took = report(path), float(run.stdout.split()[-2])
    print(f"\n{took:.3f} s, recorded {result['duration_ns'] / S:.3f}, busy {result['busy_share']}")
    assert result["kernels"][0]["calls"] == 1500
    assert result["duration_ns"] == pytest.approx(took * S, rel=0.03)
    assert result["busy_share"] > 0.93
