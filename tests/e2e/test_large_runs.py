"""A large run can be read, live and saved, and a lack of memory is called that."""

import subprocess
import sys
from pathlib import Path

import pytest

import fake_cuda
from documents import Document, frame, report
from fake_cuda import step
from harness import BUILD, peak_mib, says, wait_for
from launching import sidecar_of

pytest_plugins = ["fake_cuda"]


def test_a_run_that_repeats_many_long_names_has_each_once(cuda):
    run = cuda()
    step(run, "spawn 10 { kernel k distinct=250 length=16000 }")
    run.signals_when(lambda s: sum(s.kernels().values()) == 2500)
    live = report(f"http://127.0.0.1:{run.port}")
    saved = run.finish()
    assert (saved["format"], len(saved["names"])) == (2, 250)
    assert run.output.stat().st_size < 5_000_000
    for result in (live, report(run.output)):
        assert [kernel["calls"] for kernel in result["kernels"]] == [10] * 250


def test_a_run_with_many_tags_is_read(cuda):
    run = cuda("kernel k", env={f"GRAPHSIGNAL_TAG_T{i}": "x" for i in range(300)})
    run.finish()
    assert report(run.output)["kernels"][0]["calls"] == 1


def test_reading_takes_little_memory_and_too_little_is_named(tmp_path):
    kernels = [frame(f"kernel{i}", 1, 5, variants=[frame("other", 1, 5)]) for i in range(20_000)]
    path = Document().process(kernels).save(tmp_path / "run.json")

    def report_within(mib):
        words = ["prlimit", f"--as={mib << 20}", BUILD / "bin/graphsignal", "report", path]
        return subprocess.run(words, capture_output=True, text=True, timeout=60)

    for mib in range(10, 24, 2):
        done = report_within(mib)
        assert (done.returncode, done.stderr.rpartition(": ")[2]) == (2, "out of memory\n")
    assert report_within(56).returncode == 0


@pytest.mark.parametrize(("lines", "frames"), [("alike", 32_768), ("apart", 65_536)])
def test_eight_ranks_with_full_tables_of_stacks(launch, lines, frames):
    program = Path(__file__).parent / "stack_programs/sprawling.py"
    env = fake_cuda.environment()
    run = launch(sys.executable, "-B", program, lines, options=["--stacks"], env=env)
    wait_for(lambda: run.stdout.count("done") == 8, 120)
    launches = 8 * 35_000
    run.signals_when(lambda s: s.kernels() == {"add": launches}, 60)
    metrics = run.get("/metrics")
    assert len(metrics) < 500_000 and b"cuda_stack_" not in metrics
    assert len(run.get("/signals")) < 100_000
    assert peak_mib(sidecar_of(run.process.pid)) < 576
    for route in ("/report?top=50", "/flame", "/pprof"):
        assert len(run.get(route)) < 500_000, route
    assert run.get("/run?window=2")
    assert peak_mib(sidecar_of(run.process.pid)) < 1024

    saved = run.finish()
    assert says("some stacks are cut short or left out")(saved)
    assert len(saved["stacks"]) == pytest.approx(frames, abs=100)
    assert sum(saved.values("cuda_stack_gpu_nanoseconds").values()) == launches * 1000
    shown = report("--top=10", run.output, before=["prlimit", f"--as={512 << 20}"])
    assert shown["kernels"][0]["calls"] == launches and len(shown["lines"]) == 10
