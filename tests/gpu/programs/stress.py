"""stress.cu in PyTorch. With "global", one thread captures in PyTorch's default, strictest mode."""

import sys
import threading

import torch

strict = sys.argv[1] == "global"
keeps_graphs = sys.argv[1] == "replays"
stop = threading.Event()
# PyTorch's own bookkeeping allows one capture or destruction at a time.
one_at_a_time = threading.Lock()
results = []


def capture(count):
    with one_at_a_time:
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(capture_error_mode="global" if strict else "thread_local")
        for _ in range(20 if strict else 2):
            count.add_(1)
        graph.capture_end()
    return graph


def work():
    with torch.cuda.stream(torch.cuda.Stream()):
        count = torch.zeros(1, dtype=torch.long, device="cuda")
        launches = replays = 0
        graph = None
        while not stop.is_set():
            graph = graph or capture(count)
            for _ in range(20):
                count.add_(1)
                with one_at_a_time:
                    graph.replay()
            launches, replays = launches + 20, replays + 20
            assert count.item() == launches + replays * (20 if strict else 2)
            with one_at_a_time:
                graph = graph if keeps_graphs else None
        with one_at_a_time:
            graph = None
        results.append((launches, replays))


torch.zeros(1, dtype=torch.long, device="cuda").add_(1).item()
threads = [threading.Thread(target=work) for _ in range(1 if strict else 8)]
for thread in threads:
    thread.start()
print("ready", flush=True)
sys.stdin.read()
stop.set()
for thread in threads:
    thread.join()
assert len(results) == len(threads)
print(*map(sum, zip(*results, strict=True)))
