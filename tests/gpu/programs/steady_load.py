"""Keeps the GPU busy with matrix products, holding 4 GiB, until stdin closes."""

import select
import sys

import torch

held = torch.empty(4 << 30, dtype=torch.uint8, device="cuda")
matrix = torch.randn(8192, 8192, dtype=torch.bfloat16, device="cuda")
(matrix @ matrix).sum().item()
print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0)[0]:
    for _ in range(50):
        matrix @ matrix
    torch.cuda.synchronize()
