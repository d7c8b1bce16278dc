"""GPU time and waits by stack, from the programs in stack_programs/charged.py."""

import collections
import itertools
import json
import math
import sys
from pathlib import Path

import pytest

import fake_cuda
from harness import Signals, wait_for
from light_runs import DENSE, GRAPHS, INSIDE, KERNELS
from stack_totals import GPU, WAIT, by_function, charges, under

pytest_plugins = ["fake_cuda"]

PROGRAM = Path(__file__).parent / "stack_programs/charged.py"
US = 1000
MS = 1000 * US
CHARGING = [pytest.param(["--stacks"], id="exact"), pytest.param(["--light"], id="light")]


@pytest.fixture
def python(launch, build):
    def start(case, *options, budget=DENSE):
        env = {**fake_cuda.environment(build), **budget}
        return launch(sys.executable, "-B", PROGRAM, case, options=options, env=env)

    return start


def test_every_launch_copy_and_memset_goes_to_its_line(python):
    run = python("each_kind", "--stacks").finish()
    found = charges(run)
    assert by_function(found) == {
        ("first", "add"): 1 * MS,
        ("first", "device_to_host"): 500 * US,
        ("second", "add"): 3 * MS,
        **{("second", name): 500 * US for name in run.values("cuda_memset_nanoseconds")},
    }
    assert set(by_function(found, "count").values()) == {100}
    assert run.losses() == {}


@pytest.mark.parametrize("options", [[], ["--no-stacks"], ["--light", "--no-stacks"]])
def test_launches_are_not_charged_unless_that_is_on(python, options):
    run = python("each_kind", *options).finish()
    assert run.kernels() == {"add": 200}
    assert not run.series(GPU)
    assert not (options and run.series(WAIT))


def test_samples_divide_a_kernel_among_its_lines(python):
    run = python("rare_and_common", "--light", budget={"GRAPHSIGNAL_LIGHT_BUDGET": "2"}).finish()
    found = charges(run)
    assert sum(charge.count for charge in found) == run.kernels()["add"] == 100_001
    assert sum(charge.ns for charge in found) == pytest.approx(run.values(KERNELS)["add"], rel=0.02)
    assert 1 <= under(found, "once", "count") <= 5
    for function in ("thrice", "slowly"):
        error = math.sqrt(under(found, function, "variance"))
        assert 0 < error < 500 * MS
        assert under(found, function) == pytest.approx(1500 * MS, abs=5 * error + 30 * MS)


def test_without_a_budget_launches_count_as_having_no_stack(python):
    run = python("each_kind", "--light", budget={"GRAPHSIGNAL_LIGHT_BUDGET": "0"}).finish()
    assert by_function(charges(run), "count")[None, "add"] == 200
    assert {charge.functions for charge in charges(run)} == {()}


@pytest.mark.parametrize("options", CHARGING)
def test_autograd_works_for_the_call_of_backward(python, options):
    found = charges(python("training", *options).finish())
    stacks = {(charge.functions[2:], charge.work) for charge in found if charge.work != "add"}
    entry = ("backward", "_engine_run_backward")
    possible = {
        (("generator", *entry), "grad"),
        (("critic", *entry), "grad"),
        (("generator", *entry, "hook"), "again"),
    }
    assert stacks <= possible
    assert sum(charge.count for charge in found) == 250
    if "--stacks" in options:
        assert (under(found, "generator"), under(found, "critic")) == (7500 * US, 2500 * US)


@pytest.mark.parametrize("stacks", [[], ["--no-stacks"]])
@pytest.mark.parametrize("mode", [[], ["--light"]])
def test_ranges_follow_backward(python, mode, stacks):
    run = python("training", "--nvtx", *mode, *stacks).finish()
    launches = {"step": 250, "step/generator": 150, "step/generator/hook": 50, "step/critic": 50}
    assert run.samples("nvtx_gpu_nanoseconds") == launches
    assert run.losses() == {}


@pytest.mark.parametrize("stacks", ["--stacks", "--no-stacks"])
def test_among_several_callers_of_backward_none_is_guessed(python, stacks):
    run = python("rivals", "--nvtx", stacks).finish()
    assert run.samples("nvtx_gpu_nanoseconds") == {"left": 1, "right": 1}
    assert run.losses() == {"nvtx_range": 2}
    gradients = [(c.functions, c.count) for c in charges(run) if c.work == "grad"]
    assert gradients == ([(("(backward)",), 2)] if stacks == "--stacks" else [])


class Graphs:
    def __init__(self, run):
        self.run = run
        self._numbers = itertools.count()

    def do(self, line):
        self.run.send(line)
        self.run.await_output(f"done {next(self._numbers)}\n")

    def now(self):
        return Signals(json.loads(self.run.get("/run")))

    def replay_until_charged(self, *functions):
        def is_charged():
            self.do("replay")
            found = charges(self.now())
            return all(under(found, function) for function in functions)

        wait_for(is_charged, 60, functions)


@pytest.mark.parametrize("mode", ["node", "auto"])
def test_a_graphs_kernels_go_to_the_lines_of_their_capture(python, mode):
    graphs = Graphs(python("graphs", "--stacks", f"--cuda-graph-trace={mode}"))
    for line in ("replay", "update", "replay", "replay"):
        graphs.do(line)
    assert {key: ns for key, ns in by_function(charges(graphs.run.finish())).items() if ns} == {
        ("attention", "gemm"): 10 * MS,
        ("mlp", "gemm"): 30 * MS,
        ("updated_layer", "gemm"): 80 * MS,
        ("other_layer", "gemm"): 120 * MS,
    }


def test_a_graph_that_is_timed_whole_goes_to_the_line_of_its_replay(python):
    graphs = Graphs(python("graphs", "--stacks"))
    graphs.do("replay")
    run = graphs.run.finish()
    assert by_function(charges(run)) == {("replay", name): 80 * MS for name in run.graphs()}


def test_one_twin_tells_the_lines_of_all_graphs_like_it(python):
    graphs = Graphs(python("graphs", "--light"))
    graphs.replay_until_charged("attention", "mlp", "other_layer")
    graphs.do("update")
    graphs.replay_until_charged("updated_layer")
    run = graphs.run.finish()
    found = charges(run)
    assert under(found, "mlp") == pytest.approx(3 * under(found, "attention"), rel=0.02)
    assert run.series(INSIDE)
    whole_ns = sum(run.values(GRAPHS).values())
    assert sum(charge.ns for charge in found) == pytest.approx(whole_ns, rel=0.02)


@pytest.mark.parametrize("options", [[], ["--light"]])
def test_waits_and_blocking_copies_go_to_their_lines(python, options):
    started = python("waits", *options)
    run = started.finish()
    found = charges(run, WAIT)
    assert by_function(found, "count") == {("synchronize", None): 3, ("item", None): 3}
    assert under(found, "synchronize") == run.values("cuda_sync_nanoseconds")["stream"]
    in_calls_ns = sum(map(int, started.stdout.split()))
    assert in_calls_ns / 2 < under(found, "item") <= in_calls_ns


@pytest.mark.parametrize("options", [[], ["--light"]])
def test_a_storm_of_short_waits_is_sampled_and_adds_up(python, options):
    started = python("wait_storm", *options, budget={})
    run = started.finish()
    found = charges(run, WAIT)
    total_ns = run.values("cuda_sync_nanoseconds")["stream"]
    assert 0 <= total_ns - sum(charge.ns for charge in found) < 30 * MS
    frames = [frame for series in run.series(WAIT) for frame in series["stats"]["frames"]]
    assert any(frame.get("counted", 0) > frame.get("timed", 0) > 0 for frame in frames)
    for function, waited_ns in zip(("often", "seldom"), started.stdout.split(), strict=True):
        margin_ns = 5 * math.sqrt(under(found, function, "variance")) + 0.15 * total_ns
        assert 0 < under(found, function) == pytest.approx(int(waited_ns), abs=margin_ns)


@pytest.mark.sanitized
@pytest.mark.parametrize("options", [["--stacks", "--cuda-graph-trace=node"], ["--light"]])
def test_the_work_of_many_threads_is_charged_exactly_once(cuda, options):
    graph = "graph 0 { kernel node count=2 } ; replay 0 count=20 ; update 0 { kernel node count=2 }"
    work = f"kernel add count=200 ; memset device count=50 ; {graph} ; wait stream"
    run = cuda(f"threads 4 {{ paced 3 60 {{ {work} }} }}", options=options, env=DENSE).finish()
    counts = collections.Counter()
    for charge in charges(run):
        counts[charge.work] += charge.count
    assert (counts["add"], counts["device"]) == (2400, 600)
    assert all(counts[name] == count for name, count in {**run.kernels(), **run.graphs()}.items())
