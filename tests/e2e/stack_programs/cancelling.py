"""Makes a call while the thread's cancellation is pending. The argument names the call."""

import _thread
import contextlib
import ctypes
import os
import sys

PTHREAD_CANCEL_DISABLE = 1
CHILD_STATUS = 7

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


def launches():
    import gpu

    def work():
        add = gpu.kernel("add", 1000, on=gpu.own_stream())
        add()
        with cancellation_pending():
            for _ in range(100):
                add()

    on_a_thread(work)


def start():
    driver = ctypes.CDLL(f"{os.environ['FAKE_CUDA_FOLDER']}/libcuda.so.1", ctypes.RTLD_GLOBAL)

    def work():
        with cancellation_pending():
            driver.cuInit(0)

    on_a_thread(work)
    launch_all()


def first_range():
    nvtx = ctypes.CDLL(f"{os.environ['FAKE_CUDA_FOLDER']}/libranges.so")

    def work():
        with cancellation_pending():
            nvtx.ranges_push(b"load")
            nvtx.ranges_pop()

    on_a_thread(work)
    launch_all()


def fork():
    launch_all()

    def work():
        with cancellation_pending():
            child = libc.fork()
        if not child:
            os._exit(CHILD_STATUS)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == CHILD_STATUS

    on_a_thread(work)


def launch_all():
    import gpu

    add = gpu.kernel("add", 1000)
    for _ in range(101):
        add()


globals()[sys.argv[1]]()
