"""A full disk costs the saved run, and says so. It costs the workload nothing."""

import json
import os
import resource
import subprocess

import pytest

import fake_cuda
from fake_cuda import step
from harness import BUILD, Signals, says, wait_for
from launching import limit_sidecar

pytest_plugins = ["fake_cuda"]


@pytest.fixture
def with_full_disk():
    """Runs a script in a mount namespace of its own, where a folder is a small, full tmpfs."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    tried = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if tried.returncode:
        pytest.skip(f"no mount namespace can be made here: {tried.stderr.strip()}")

    def run(folder, script):
        fill = f"mount -t tmpfs -o size=4k none {folder} && echo full >{folder}/filler"
        variables = {**fake_cuda.environment(), "GRAPHSIGNAL_LISTEN_PORT": "0"}
        programs = [BUILD / "bin/graphsignal-run", fake_cuda.program()]
        return subprocess.run(
            [*unshare, "sh", "-c", f"{fill} && {script}", *programs],
            env={**os.environ, **variables},
            capture_output=True,
            text=True,
            timeout=60,
        )

    return run


def test_nothing_can_be_saved(with_full_disk, tmp_path):
    options = f"--output {tmp_path}/run --trace {tmp_path}/trace"
    script = f'"$0" {options} "$1" "kernel add ; print ok ; exit 3"'
    done = with_full_disk(tmp_path, f"{script}; echo $?; find {tmp_path} -type f")
    assert done.stdout == f"ok\n3\n{tmp_path}/filler\n"
    for what in ("run", "trace"):
        assert f"cannot save the {what} to {tmp_path}/{what}: No space left" in done.stderr


def test_shared_memory_is_full(with_full_disk, tmp_path):
    output = tmp_path / "run.json"
    done = with_full_disk(
        "/dev/shm", f'"$0" --output {output} "$1" "kernel add count=99999 ; exit 3"'
    )
    assert done.returncode == 3
    assert Signals(json.loads(output.read_text())).kernels() == {"add": 99999}


def test_a_save_that_fails_keeps_the_last_and_the_next_may_work(cuda):
    run = cuda()
    wait_for(run.output.exists)
    first = run.saved()
    limit_sidecar(run, resource.RLIMIT_FSIZE, 100)
    step(run, "kernel add")
    run.signals_when(says(f"cannot save the run to {run.output}: File too large"), seconds=30)
    assert run.saved() == first
    assert sorted(os.listdir(run.output.parent)) == ["run.json", "stderr", "stdout"]
    limit_sidecar(run, resource.RLIMIT_FSIZE, 1 << 30)
    saved = run.finish()
    assert (saved.kernels(), saved.losses()) == ({"add": 1}, {})
