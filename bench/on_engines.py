"""`make bench-engines` on a GPU: what each mode adds to the time of real vLLM and SGLang.

Arguments pick engines and models, as in `vllm 1B`; the default is all that are at hand.
"""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import on_gpu
import paired
from engine_loads import LOADS, Load
from engine_models import LLAMA_1B, LLAMA_8B, Model
from engine_servers import Plan, Server, serving
from engine_setups import ENGINES, Engine
from setups import AUTO, BARE, CONTROL, GRAPH, LIGHT, NODE, NVTX, PAUSED, Setup
from table import Table

# Each group runs beside a bare server. Three of the larger model fill 64 GB.
GROUPS = {
    LLAMA_1B: [[CONTROL, LIGHT, GRAPH, AUTO, NODE, NVTX, PAUSED]],
    LLAMA_8B: [[LIGHT, GRAPH], [AUTO, NODE]],
}
TURNS = max(2, round(8 * on_gpu.LENGTH))
TURN_SECONDS = 0.3


def take_turns(servers: list[Server], load: Load) -> paired.Turns:
    """A turn's figure is its time for each request."""
    turns: paired.Turns = {server.plan.setup: [] for server in servers}
    for _ in range(TURNS):
        for server in random.sample(servers, len(servers)):
            served = load.send(server.url, TURN_SECONDS)
            turns[server.plan.setup].append([served.ns // served.requests])
    return turns


def measure(engine: Engine, model: Model, group: list[Setup], added: Table, folder: Path) -> None:
    plans = [Plan(model, setup) for setup in [BARE, *group]]
    with serving(engine, plans, folder) as servers:
        for load in LOADS:
            turns, column = take_turns(servers, load), f"{model.name}, {load.name}"
            round_ns = load.users * median(on_gpu.step_times(turns[BARE]))
            added.put(BARE.name, column, f"{round_ns / 1e6:.0f} ms a request, {TURNS} turns")
            for setup in group:
                added.put(setup.name, column, str(paired.added_time(turns[setup], turns[BARE])))


def main(words: set[str]) -> None:
    known = [engine.name for engine in ENGINES] + [model.name for model in GROUPS]
    if unknown := words - set(known):
        sys.exit(f"unknown: {', '.join(sorted(unknown))}; choose among {', '.join(known)}")
    engines = [engine for engine in ENGINES if engine.name in words] or ENGINES
    models = [model for model in GROUPS if model.name in words] or list(GROUPS)
    began = time.monotonic()
    on_gpu.print_gpu()
    for engine in engines:
        if not engine.is_at_hand():
            print(f"{engine.title} is left out; `make engines` fetches it.\n")
            continue
        added = Table(f"Time added to {engine.title}, with its 95% interval")
        try:
            with tempfile.TemporaryDirectory() as folder:
                for model in models:
                    for group in GROUPS[model]:
                        measure(engine, model, group, added, Path(folder))
        finally:
            print(added, end="\n\n", flush=True)
    print(f"This took {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main(set(sys.argv[1:]))
