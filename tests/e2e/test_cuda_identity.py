"""What tells one CUDA process from another: its rank, its title and its GPUs."""

import pytest

from fake_cuda import gpu_uuid, mig_uuid, printed_pids, step

pytest_plugins = ["fake_cuda"]


def attributes(signals, pid):
    found = [r for r in signals.resources("process") if r["tags"]["process.pid"] == str(pid)]
    return found[0]["attributes"] if found else {}


def test_rank_tags_take_the_first_variable_that_is_set(cuda):
    variables = {
        "RANK": "",
        "SLURM_PROCID": "5",
        "OMPI_COMM_WORLD_RANK": "6",
        "LOCAL_RANK": "1",
        "SLURM_LOCALID": "2",
        "WORLD_SIZE": "8",
        "OMPI_COMM_WORLD_LOCAL_SIZE": "4",
        "MASTER_ADDR": "head",
        "MASTER_PORT": "29500",
        "SLURM_JOBID": "77",
        "SLURM_STEP_ID": "0",
        "SLURM_NODEID": "3",
        "SLURM_JOB_NUM_NODES": "9",
    }
    run = cuda("pid ; kernel add ; copy host_to_device", env=variables)
    saved = run.finish()
    tags = {
        "process.pid": str(printed_pids(run)[0]),
        "process.rank": "5",
        "process.local_rank": "1",
        "process.world_size": "8",
        "process.local_world_size": "4",
        "distributed.master_addr": "head",
        "distributed.master_port": "29500",
        "slurm.job_id": "77",
        "slurm.step_id": "0",
        "slurm.node_id": "3",
        "slurm.node_count": "9",
    }
    assert saved.series("cuda_kernels_nanoseconds")[0]["tags"] == tags
    assert saved.series("cuda_memcpy_bytes")[0]["tags"] == {**tags, "kind": "host_to_device"}


def test_a_worker_shows_its_current_title(cuda):
    run = cuda("fork 1 { pid ; init ; title VLLM::Worker_TP1 ; print titled ; sleep 600000 }")
    run.await_output("titled")
    (worker,) = printed_pids(run)
    signals = run.signals_when(
        lambda s: attributes(s, worker).get("process.title") == "VLLM::Worker_TP1"
    )
    assert "cuda-script fork 1" in attributes(signals, worker)["process.command_line"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("gpus", "work", "used"),
    [
        ("2,1,0", "kernel add device=0 ; memset device device=2", [gpu_uuid(2), gpu_uuid(0)]),
        ("0,1", "context device=1", [gpu_uuid(1)]),
        ("0:3", "kernel add", [mig_uuid(3)]),
    ],
    ids=["reordered", "context-alone", "mig"],
)
def test_a_process_names_the_gpus_that_it_uses(cuda, gpus, work, used):
    run = cuda("pid", work, env={"FAKE_CUDA_GPUS": gpus})
    saved = run.finish()
    assert attributes(saved, *printed_pids(run))["process.gpus"].split(",") == used


def test_workers_that_each_call_their_gpu_0(cuda):
    run = cuda()
    for rank in range(2):
        step(run, f"setenv RANK {rank} ; setenv FAKE_CUDA_GPUS {rank}")
        step(run, f"spawn 1 {{ pid ; kernel add count={rank + 1} }}")
    saved = run.finish()
    assert len(printed_pids(run)) == 2
    for rank, pid in enumerate(printed_pids(run)):
        assert saved.kernels(pid=pid, tags={"process.rank": rank}) == {"add": rank + 1}
        assert attributes(saved, pid)["process.gpus"] == gpu_uuid(rank)
