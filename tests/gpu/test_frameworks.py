import collections
import ctypes
import importlib.util
import json
import subprocess
import sys

import pytest


def require(module):
    if not importlib.util.find_spec(module):
        pytest.skip(f"{module} is not installed")


def count_of(kernels, word):
    return sum(count for name, count in kernels.items() if word in name)


def demangled(symbols):
    """As PyTorch's profiler shows them: by the C++ library, which refuses what it cannot read."""
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = ctypes.c_char_p
    counts = collections.Counter()
    for symbol, count in symbols.items():
        counts[(demangle(symbol.encode(), None, None, None) or symbol.encode()).decode()] += count
    return counts


@pytest.mark.parametrize(
    ("case", "module", "kernel"),
    [
        ("triton", "triton", "double_all"),
        ("jax", "jax", "add_fusion"),
        ("cupy", "cupy", "add_one"),
        ("compile", "torch", "triton_poi_fused"),
        ("forked_loaders", "torch", "spin_kernel"),
    ],
)
def test_kernels_show_under_their_process(launch, program, case, module, kernel):
    require(module)
    env = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    started = launch(sys.executable, program("frameworks.py"), case, env=env)
    run = started.finish(seconds=300)
    kernels = run.kernels(pid=started.stdout.split()[-1])
    cupti = run.resources("process")[0]["attributes"].get("cupti.path")
    print(f"\n{case}: {count_of(kernels, kernel)} x {kernel}, losses {run.losses()}, {cupti}")
    assert count_of(kernels, kernel) == 7, kernels
    assert kernels == run.kernels()
    assert (run.losses(), run.messages()) == ({}, [])


def test_spawned_workers_keep_their_own_totals(launch, program):
    require("torch")
    started = launch(sys.executable, program("frameworks.py"), "spawned_workers")
    run = started.finish(seconds=300)
    counts = [
        count_of(run.kernels(pid=pid, tags={"process.rank": rank}), "spin_kernel")
        for rank, pid in enumerate(started.stdout.split())
    ]
    print(f"\nspawned workers: {counts} x spin_kernel by rank, losses {run.losses()}")
    assert counts == [7, 14]
    assert (run.losses(), run.messages()) == ({}, [])


@pytest.mark.alone
@pytest.mark.parametrize("how", ["eager", "graph"])
def test_a_language_model_agrees_with_torch_profiler(launch, program, how):
    require("transformers")
    command = [sys.executable, program("generate.py"), how]
    reference = json.loads(subprocess.check_output([*command, "--torch-profiler"]))
    # The profiler sees the kernels inside graphs, as our node mode does.
    started = launch(*command, options=["--cuda-graph-trace=node"] if how == "graph" else [])
    run = started.finish(seconds=300)
    assert json.loads(started.stdout)["tokens"] == reference["tokens"]

    expected = {name: count for name, (count, _) in reference["kernels"].items()}
    expected_time = sum(nanoseconds for _, nanoseconds in reference["kernels"].values())
    error = sum(run.values("cuda_kernels_nanoseconds").values()) / expected_time - 1
    print(f"\n{how}: {len(expected)} names, {sum(expected.values())} kernels, time {error:+.2%}")
    assert demangled(run.kernels()) == expected
    assert abs(error) < 0.05
    assert (run.losses(), run.messages()) == ({}, [])


def test_a_language_model_in_graph_mode(launch, program):
    require("transformers")
    command = [sys.executable, program("generate.py"), "graph"]
    started = launch(*command)
    tokens = json.loads(subprocess.check_output(command))["tokens"]
    run = started.finish(seconds=300)
    print(f"\ngraph mode: {run.graphs()} for {len(tokens)} tokens, {len(set(tokens))} distinct")
    assert json.loads(started.stdout)["tokens"] == tokens
    assert list(run.graphs().values()) == [len(tokens)]
