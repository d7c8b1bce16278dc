"""Has llama.cpp generate the same 200 tokens until the seconds are over, and prints them."""

import itertools
import sys
import time

import llama_cpp

model = llama_cpp.Llama(sys.argv[1], n_gpu_layers=-1, n_ctx=256, n_threads=1, verbose=False)
end, rounds = time.monotonic() + float(sys.argv[2]), []
while not rounds or time.monotonic() < end:
    model.reset()
    rounds.append(list(itertools.islice(model.generate([1, 300, 400, 500], temp=0), 200)))
assert all(tokens == rounds[0] for tokens in rounds)
print(len(rounds), *rounds[0])
