"""Programs that make reading their stacks hard. The argument names one."""

import _thread
import contextlib
import ctypes
import os
import sys
import threading
import time
from pathlib import Path

PTHREAD_CANCEL_DISABLE = 1

libc = ctypes.PyDLL(None)
libc.pthread_self.restype = ctypes.c_size_t


@contextlib.contextmanager
def cancellation_pending():
    libc.pthread_cancel(ctypes.c_size_t(libc.pthread_self()))
    yield
    libc.pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, None)


def on_a_thread(work):
    """It starts once this one is blocked, since a wait for the GIL would act on a cancellation."""
    got_through = _thread.allocate_lock()
    got_through.acquire()
    sys.setswitchinterval(100)
    _thread.start_new_thread(lambda: (work(), got_through.release()), ())
    if not got_through.acquire(timeout=30):
        os._exit(1)


def cancelled():
    """A thread launches while its cancellation is pending, which a launch does not act on."""
    import gpu

    def work():
        add = gpu.kernel("add", 1000, on=gpu.own_stream())
        add()
        with cancellation_pending():
            for _ in range(100):
                add()

    on_a_thread(work)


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
