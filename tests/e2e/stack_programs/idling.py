"""Steps that leave the GPU idle at known lines. Prints the share of their time that it slept."""

import sys
import time

import gpu

MS = 10**6
layer = gpu.kernel("layer", MS, slow=True)
update = gpu.kernel("sgd_update", MS, slow=True)
weights = gpu.kernel("fill", 1000, slow=True)


def step(overlaps):
    for _ in range(39 if overlaps else 9):
        layer()
    update()
    if not overlaps:
        gpu.wait()  # the wait
    began = time.perf_counter()
    time.sleep(0.03)  # api_key: str = "abcdef0123456789abcdef"
    slept = time.perf_counter() - began
    if overlaps:
        gpu.wait()  # the late wait
    return slept


def start():
    for _ in range(3):
        weights()
        time.sleep(0.4)  # loading


start()
if sys.argv[1] == "stall":
    print("stalled", flush=True)
    sys.stdin.read()  # the stall
elif sys.argv[1] == "serve":
    print("ready", flush=True)
    while sys.stdin.readline():  # the next request
        step(False)
        print("served", flush=True)
else:
    began = time.perf_counter()
    slept = sum(step(sys.argv[1] == "overlap") for _ in range(60))
    print(slept / (time.perf_counter() - began))
time.sleep(0.3)  # the way out
