"""Programs that make reading their stacks hard. The argument names one."""

import sys
import threading
import time
from pathlib import Path


def crowd():
    """Prints how many reads the sampler makes in a second, and stands still."""
    for _ in range(1000):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    import gpu  # noqa: F401

    names = Path("/proc/self/task").glob("*/comm")
    sampler = next(name.parent for name in names if name.read_text() == "graphsignal-st\n")

    def reads():
        return int((sampler / "io").read_text().split("syscr:")[1].split()[0])

    time.sleep(0.3)
    began, before = time.monotonic(), reads()
    time.sleep(2)
    print((reads() - before) / (time.monotonic() - began), "reads", flush=True)
    sys.stdin.read()


def replays():
    """The main thread loads a model, and another only replays its graph."""
    import gpu

    layer = gpu.kernel("layer", 1_000_000, slow=True)
    layer()
    graph = gpu.Graph(layer)

    def serve():
        gpu.driver.cuCtxSetCurrent(gpu.context)
        for _ in range(300):
            graph.replay()
            gpu.wait()
            time.sleep(0.01)

    server = threading.Thread(target=serve)
    server.start()
    server.join()


globals()[sys.argv[1]]()
