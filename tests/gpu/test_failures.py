"""What `report` says of PyTorch's jobs, and of their failures."""

import sys

import pytest

from documents import finding_ids, report
from launching import free_port


@pytest.fixture(autouse=True)
def torch():
    pytest.importorskip("torch")


def torchrun(launch, program, ending):
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    command = [sys.executable, "-m", "torch.distributed.run", *options, program("two_ranks.py")]
    return launch(*command, ending, env={"GLOO_SOCKET_IFNAME": "lo"})


def test_running_out_of_memory(launch):
    run = launch(sys.executable, "-c", "import torch; torch.empty(1 << 40, device='cuda')")
    run.finish(1, seconds=120)
    shown = report(run.output)
    print(f"\n{shown['findings']}")
    assert finding_ids(shown) == ["gpu_oom"]
    assert "torch.OutOfMemoryError: CUDA out of memory" in shown["findings"][0]["evidence"]


def test_two_ranks_stand_side_by_side(launch, program):
    run = torchrun(launch, program, "well")
    saved = run.finish(seconds=120)
    shown = report(run.output)
    print(f"\n{shown['ranks']} {finding_ids(shown)}")
    assert [rank["rank"] for rank in shown["ranks"]] == ["0", "1"]
    assert [sum(saved.kernels(tags={"process.rank": rank}).values()) for rank in (0, 1)] == [10, 20]
    assert (saved.losses(), saved.messages()) == ({}, [])


def test_the_rank_that_failed_first_is_named(launch, program):
    run = torchrun(launch, program, "oom")
    run.finish(1, seconds=120)
    finding = report(run.output)["findings"][0]
    print(f"\n{finding}")
    assert finding["id"] == "gpu_oom"
    assert "from rank 1: torch.OutOfMemoryError" in finding["evidence"]
