"""Generates text with a small Llama of random weights.

Usage: generate.py eager|graph [--torch-profiler]. Prints the tokens, and the profiler's kernels.
"""

import contextlib
import json
import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM, StaticCache

PROMPT, NEW_TOKENS = 16, 48


def generate_with_graph(model, prompt):
    cache = StaticCache(config=model.config, max_cache_len=PROMPT + NEW_TOKENS + 8)
    mask = torch.full((1, 1, 1, PROMPT + NEW_TOKENS + 8), -1e9, device="cuda", dtype=model.dtype)
    token = torch.zeros((1, 1), dtype=torch.long, device="cuda")
    position = torch.zeros(1, dtype=torch.long, device="cuda")

    def step():
        mask.index_fill_(3, position, 0)
        logits = model(
            token,
            attention_mask=mask,
            position_ids=position[None],
            cache_position=position,
            past_key_values=cache,
        ).logits
        token.copy_(logits[:, -1].argmax(-1, keepdim=True))
        position.add_(1)

    warm_up = torch.cuda.Stream()
    warm_up.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(warm_up):
        for index in range(PROMPT):
            token.copy_(prompt[:, index : index + 1])
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    tokens = []
    for _ in range(NEW_TOKENS):
        graph.replay()
        tokens.append(token.item())
    return tokens


@torch.no_grad()
def generate(how):
    torch.manual_seed(0)
    config = LlamaConfig(
        hidden_size=2048, intermediate_size=8192, num_hidden_layers=4, num_attention_heads=16
    )
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).to(torch.bfloat16).eval()
    prompt = torch.arange(100, 100 + PROMPT, device="cuda")[None]
    if how == "graph":
        return generate_with_graph(model, prompt)
    lengths = {"min_new_tokens": NEW_TOKENS, "max_new_tokens": NEW_TOKENS}
    return model.generate(prompt, do_sample=False, **lengths)[0].tolist()


profiled = "--torch-profiler" in sys.argv
activities = [torch.profiler.ProfilerActivity.CUDA]
with torch.profiler.profile(activities=activities) if profiled else contextlib.nullcontext() as run:
    tokens = generate(sys.argv[1])
    torch.cuda.synchronize()

kernels = {}
for event in run.profiler.kineto_results.events() if profiled else []:
    name = event.name()
    is_kernel = event.device_type().name == "CUDA" and not name.startswith(("Memcpy", "Memset"))
    if is_kernel:
        count, nanoseconds = kernels.get(name, (0, 0))
        kernels[name] = (count + 1, nanoseconds + event.duration_ns())
print(json.dumps({"tokens": tokens, "kernels": kernels}))
