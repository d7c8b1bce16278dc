"""A real engine: llama-cpp-python, built with CUDA."""

import importlib.util
import subprocess
import sys

import pytest

import tiny_model
from documents import report

SECONDS = 2


def ranking(times):
    return sorted(times, key=times.get, reverse=True)


@pytest.mark.skipif(not importlib.util.find_spec("llama_cpp"), reason="needs llama-cpp-python")
def test_each_mode_keeps_its_tokens_and_shows_its_work(launch, program, tmp_path):
    command = [sys.executable, program("llama.py"), tiny_model.write(tmp_path / "tiny.gguf")]
    tokens = subprocess.check_output([*command, "0"], text=True).split()[1:]
    assert len(set(tokens)) > 10
    saved, generated = {}, {}
    for mode in ("graph", "node", "auto"):
        run = launch(*command, SECONDS, options=[f"--cuda-graph-trace={mode}"])
        saved[mode] = run.finish(seconds=120)
        rounds, *ours = run.stdout.split()
        generated[mode] = int(rounds) * len(tokens)
        print(f"\n{mode}: {generated[mode]} tokens, graphs {saved[mode].graphs()}", end=" ")
        print([(k["short_name"][:40], k["share"]) for k in report(run.output)["kernels"][:3]])
        assert ours == tokens
        assert (saved[mode].losses(), saved[mode].messages()) == ({}, [])

    graphs = saved["graph"].graphs()
    assert 1 <= len(graphs) <= 4
    assert graphs.keys() == saved["auto"].graphs().keys()
    assert 0.9 * generated["graph"] < sum(graphs.values()) <= generated["graph"]
    by_nodes = ranking(saved["node"].values("cuda_kernels_nanoseconds"))
    in_graphs = ranking(saved["auto"].values("cuda_graph_kernels_nanoseconds"))
    assert any("mul_mat" in name for name in by_nodes[:3])
    assert in_graphs[0] in by_nodes[:3]
    assert len(set(in_graphs[:5]) & set(by_nodes[:5])) >= 4
