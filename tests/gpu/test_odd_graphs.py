"""Graphs that hide their work run as usual in every mode, and everything is counted once."""

import pytest

REPLAYS = 200
KERNELS = {"nested": 200, "host-first": 200, "if": 200, "while": 600, "empty": 0}


@pytest.mark.parametrize("shape", KERNELS)
def test_the_result_is_the_same(launch, program, shape):
    for mode in ("graph", "node", "auto"):
        options = [f"--cuda-graph-trace={mode}"]
        run = launch(program("odd_graphs.cu"), shape, options=options)
        saved = run.finish()
        print(f"\n{shape}, {mode}: {saved.graphs()} {saved.kernels()} {saved.losses()}", end="")
        assert int(run.stdout) == KERNELS[shape]
        by_nodes = mode == "node" or (mode == "auto" and shape in ("if", "while"))
        assert sum(saved.graphs().values()) == (0 if by_nodes else REPLAYS)
        assert sum(saved.kernels().values()) == (KERNELS[shape] if by_nodes else 0)
        assert (saved.losses(), saved.messages()) == ({}, [])
