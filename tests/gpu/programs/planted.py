"""A healthy program, or one with the fault that the argument names. A line of stdin starts it."""

import sys
import time

import torch
from torch.nn import functional

case = sys.argv[1]
print("ready", flush=True)
sys.stdin.readline()
torch.manual_seed(0)
weights = [(torch.randn(2048, 2048) / 45).to(torch.bfloat16).cuda() for _ in range(4)]


def model(state):
    for weight in weights:
        state = functional.layer_norm(functional.gelu(state @ weight), (2048,))
    return state


def steps():
    batch = torch.randn(16384, 2048, device="cuda", dtype=torch.bfloat16)
    counter = torch.zeros(8, device="cuda")
    pageable = torch.zeros(8 << 20)
    for _ in range(400):
        if case == "pageable":
            pageable.cuda()
        result = model(batch)
        # Stands for a hand-written kernel that a change has slowed.
        torch.cuda._sleep(1200000 if case == "slower" else 1000000)
        result[0, 0].item()
        for _ in range(400 if case == "tiny" else 0):
            counter.add_(1)
        if case == "sleep":
            time.sleep(0.002)


def two_batches():
    """Prints each graph's mean replay time in nanoseconds, by CUDA events."""
    for size, replays in [(8, 300), (64, 200)]:
        batch = torch.randn(size * 64, 2048, device="cuda", dtype=torch.bfloat16)
        model(batch)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            model(batch)
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(replays):
            graph.replay()
        end.record()
        end.synchronize()
        print(start.elapsed_time(end) * 1e6 / replays)


def two_streams():
    """Kernels that overlap, so that busy time is less than their sum."""
    batch = torch.randn(4096, 2048, device="cuda", dtype=torch.bfloat16)
    side = torch.cuda.Stream()
    for _ in range(300):
        # The rest is queued meanwhile, so that the overlap does not depend on the host's speed.
        torch.cuda._sleep(1_000_000)
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(400000)
        model(model(batch))
        torch.cuda.synchronize()
        time.sleep(0.001)


if case == "batches":
    two_batches()
elif case == "overlap":
    two_streams()
elif case == "overlap-profiled":
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as run:
        two_streams()
    run.export_chrome_trace(sys.argv[2])
else:
    steps()
