"""growth.cu in PyTorch. Usage: growth.py eager|after-capture"""

import ctypes
import mmap
import sys
import time
from pathlib import Path

import torch

COUNT = 200000
FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class Mallinfo(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_size_t) for name in FIELDS.split())


mallinfo2 = ctypes.CDLL(None).mallinfo2
mallinfo2.restype = Mallinfo

count = torch.empty(1, device="cuda")
if sys.argv[1] == "after-capture":
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        count.add_(1)
heap, resident = [], []
for _half in range(2):
    for _ in range(COUNT):
        count.add_(1)
    torch.cuda.synchronize()
    time.sleep(1.2)
    heap.append(mallinfo2().uordblks + mallinfo2().hblkhd)
    resident.append(int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE)
print(f"{(heap[1] - heap[0]) / COUNT:.2f} {(resident[1] - resident[0]) / COUNT:.2f}")
