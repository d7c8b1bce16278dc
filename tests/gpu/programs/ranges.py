"""A small transformer with ranges around attention and the MLP.

With --torch-profiler it prints the nanoseconds of GPU time that the profiler charges to each.
"""

import contextlib
import json
import sys

import nvtx
import torch
from torch.nn import functional

profiled = "--torch-profiler" in sys.argv
attention_range = torch.profiler.record_function if profiled else torch.cuda.nvtx.range
mlp_range = torch.profiler.record_function if profiled else nvtx.annotate
print("ready", flush=True)
sys.stdin.readline()

options = {"device": "cuda", "dtype": torch.bfloat16}
state = torch.randn(32, 1024, 1024, **options)
qkv, up, down = (
    torch.randn(size, **options) / 32 for size in [(3072, 1024), (4096, 1024), (1024, 4096)]
)
for _ in range(200):  # Both runs then start at the same clock.
    functional.linear(state, up)
torch.cuda.synchronize()

with torch.profiler.profile() if profiled else contextlib.nullcontext() as run:
    for _ in range(100):
        with attention_range("attention"):
            parts = functional.linear(state, qkv).view(32, 1024, 3, 8, 128).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(*parts)
        with mlp_range("mlp"):
            functional.linear(functional.gelu(functional.linear(state, up)), down)
    torch.cuda.synchronize()

times = {"attention": 0, "mlp": 0}
for event in run.events() if profiled else []:
    if event.name in times and event.device_type.name == "CPU":
        times[event.name] += 1000 * event.device_time_total
print(json.dumps(times))
