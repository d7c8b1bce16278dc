"""A rank of torchrun: 10 kernels for rank 0 and 20 for rank 1, which can then run out of memory."""

import sys

import torch
from torch import distributed

distributed.init_process_group("gloo")
rank = distributed.get_rank()
for _ in range(10):
    for _ in range(rank + 1):
        torch.cuda._sleep(100000)
    torch.cuda.synchronize()
    distributed.all_reduce(torch.ones(8))
if sys.argv[1] == "oom" and rank == 1:
    torch.empty(1 << 40, device="cuda")
distributed.barrier()
distributed.destroy_process_group()
