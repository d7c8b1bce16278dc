"""A little work in the framework that the argument names. Prints the pids that did it."""

import multiprocessing
import os
import sys


def with_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def double_all(pointer, BLOCK: tl.constexpr):
        offsets = tl.arange(0, BLOCK)
        tl.store(pointer + offsets, tl.load(pointer + offsets) * 2)

    values = torch.ones(128, device="cuda")
    for _ in range(7):
        double_all[(1,)](values, BLOCK=128)
    assert values[0].item() == 128


def with_jax():
    import jax
    import jax.numpy as jnp

    step = jax.jit(lambda x: jnp.tanh(x) + 1)
    values = jnp.zeros(4096)
    for _ in range(7):
        values = step(values)
    assert 1 < float(values[0]) < 2


def with_cupy():
    import cupy

    source = 'extern "C" __global__ void add_one(float *x) { x[threadIdx.x] += 1; }'
    add_one = cupy.RawKernel(source, "add_one")
    values = cupy.zeros(32, dtype=cupy.float32)
    for _ in range(7):
        add_one((1,), (32,), (values,))
    assert values.get()[0] == 7


def with_compile():
    import torch

    step = torch.compile(lambda x: torch.sin(x) * 2 + 1)
    values = torch.zeros(64, device="cuda")
    for _ in range(7):
        result = step(values)
    assert result[0].item() == 1


def with_forked_loaders():
    import torch

    total = torch.zeros(4, device="cuda")
    rows = torch.utils.data.TensorDataset(torch.ones(28, 4))
    loader = torch.utils.data.DataLoader(
        rows, batch_size=4, num_workers=3, pin_memory=True, multiprocessing_context="fork"
    )
    for (batch,) in loader:
        torch.cuda._sleep(1000)
        total += batch.cuda().sum(0)
    assert total[0].item() == 28


def spawned_worker(rank):
    os.environ["RANK"] = str(rank)
    import torch

    for _ in range(7 * (rank + 1)):
        torch.cuda._sleep(1000)
    torch.cuda.synchronize()


def with_spawned_workers():
    spawn = multiprocessing.get_context("spawn")
    workers = [spawn.Process(target=spawned_worker, args=(rank,)) for rank in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0
    return [worker.pid for worker in workers]


if __name__ == "__main__":
    print(*(globals()["with_" + sys.argv[1]]() or [os.getpid()]))
