"""A real engine: llama-cpp-python, built with CUDA."""

import importlib.util
import subprocess
import sys

import pytest

import tiny_model
from documents import report

# Each mode's option and seconds. Light mode needs longer, to gather its samples.
MODES = {
    "graph": ("--cuda-graph-trace=graph", 2),
    "node": ("--cuda-graph-trace=node", 2),
    "auto": ("--cuda-graph-trace=auto", 2),
    "light": ("--light", 5),
}
IN_GRAPHS = "cuda_graph_kernels_nanoseconds"


def ranking(times):
    return sorted(times, key=times.get, reverse=True)


def show(mode, generated, saved):
    print(f"\n{mode}: {generated} tokens, graphs {saved.graphs()}", end=", ")
    print(f"{saved.opened_replays()} replays opened, {saved.losses()}, {saved.messages()}")
    times = saved.values("cuda_kernels_nanoseconds" if mode == "node" else IN_GRAPHS)
    for name in ranking(times)[:8]:
        print(f"  {times[name] / (sum(times.values()) or 1):6.1%} {name[:100]}")


@pytest.mark.alone
@pytest.mark.skipif(not importlib.util.find_spec("llama_cpp"), reason="needs llama-cpp-python")
def test_each_mode_keeps_its_tokens_and_shows_its_work(launch, program, tmp_path):
    command = [sys.executable, program("llama.py"), tiny_model.write(tmp_path / "tiny.gguf")]
    tokens = subprocess.check_output([*command, "0"], text=True).split()[1:]
    assert len(set(tokens)) > 10
    saved, generated = {}, {}
    for mode, (option, seconds) in MODES.items():
        run = launch(*command, seconds, options=[option])
        saved[mode] = run.finish(seconds=120)
        rounds, *ours = run.stdout.split()
        generated[mode] = int(rounds) * len(tokens)
        show(mode, generated[mode], saved[mode])
        print([(k["short_name"][:40], k["share"]) for k in report(run.output)["kernels"][:3]])
        assert ours == tokens, mode
        assert (saved[mode].losses(), saved[mode].messages()) == ({}, []), mode

    graphs = saved["graph"].graphs()
    assert 1 <= len(graphs) <= 4
    per_token = {m: sum(saved[m].graphs().values()) / generated[m] for m in ("graph", "light")}
    assert all(0.9 < replays <= 1 for replays in per_token.values()), per_token
    assert per_token["light"] == pytest.approx(per_token["graph"], abs=0.005)
    by_nodes = ranking(saved["node"].values("cuda_kernels_nanoseconds"))
    assert any("mul_mat" in name for name in by_nodes[:3])
    for mode in "auto", "light":
        assert saved[mode].graphs().keys() == graphs.keys(), mode
        in_graphs = ranking(saved[mode].values(IN_GRAPHS))
        assert in_graphs, mode
        assert in_graphs[0] in by_nodes[:3], mode
        assert len(set(in_graphs[:5]) & set(by_nodes[:5])) >= 4, mode
