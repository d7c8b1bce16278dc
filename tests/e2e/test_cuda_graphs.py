"""Graphs count under their structure in graph mode, and by their nodes in node mode."""

import signal

import pytest

pytest_plugins = ["fake_cuda"]

NODE_MODE = ["--cuda-graph-trace", "node"]
# The names that Graphsignal gives these two structures.
TICK, TICK_NAME = "kernel _Z4tickv ns=100", "fef09bf3f5c64d40"
STEP = "kernel _Z5scalePf ns=20 ; memset device ns=3 bytes=64 ; kernel _Z3addPf ns=400 count=2"
STEP_NAME = "98a5c37dbc825c62"
BOTH = f"graph 0 {{ {TICK} }} ; graph 1 {{ {STEP} }} ; replay 0 count=5 ; replay 1 count=7"


@pytest.mark.parametrize("major", [12, 13])
def test_graph_mode_counts_replays_and_none_of_their_nodes(cuda, major):
    saved = cuda(BOTH, "kernel eager", major=major).finish()
    assert saved.number("cuda_graph_trace_mode") == 0
    assert saved.graphs() == {TICK_NAME: 5, STEP_NAME: 7}
    assert saved.values("cuda_graphs_nanoseconds") == {TICK_NAME: 500, STEP_NAME: 7 * 823}
    assert saved.kernels() == {"eager": 1}
    assert saved.number("cuda_memset_bytes") is None


@pytest.mark.sanitized
def test_node_mode_counts_nodes_and_no_replays(cuda):
    saved = cuda(BOTH, options=NODE_MODE).finish()
    assert saved.number("cuda_graph_trace_mode") == 1
    assert saved.series("cuda_graphs_nanoseconds")[0]["stats"] == {"frames": []}
    assert saved.kernels() == {"_Z4tickv": 5, "_Z5scalePf": 7, "_Z3addPf": 14}
    assert saved.number("cuda_memset_bytes", kind="device") == 7 * 64


@pytest.mark.sanitized
def test_a_thousand_recaptures_on_each_thread_are_one_frame(cuda):
    cycle = f"graph 0 {{ {STEP} }} ; replay 0 ; update 0 {{ {STEP} }} ; replay 0 ; destroy 0"
    saved = cuda(f"threads 4 {{ repeat 1000 {{ {cycle} }} }}").finish()
    assert saved.graphs() == {STEP_NAME: 8000}
    assert saved.losses() == {}


def test_the_order_and_arguments_of_nodes_do_not_change_the_name(cuda):
    nodes = "kernel _Z3addPf ; memset pinned bytes=9 ; kernel _Z5scalePf ; kernel _Z3addPf"
    assert cuda(f"graph 0 {{ {nodes} }} ; replay 0").finish().graphs() == {STEP_NAME: 1}


@pytest.mark.sanitized
def test_late_records_count_under_the_structure_that_was_launched(cuda):
    saved = cuda(
        "init ; fault keep-buffers",
        f"graph 0 {{ {TICK} }} ; replay 0 count=2",
        "update 0 { kernel another } ; replay 0 count=30",
        f"update 0 {{ {TICK} }} ; replay 0 count=400 ; destroy 0",
        "fault keep-buffers count=0",
    ).finish()
    graphs = saved.graphs()
    assert graphs.pop(TICK_NAME) == 402
    assert list(graphs.values()) == [30]


def test_a_refused_update_keeps_the_name(cuda):
    run = cuda(f"graph 0 {{ {TICK} }} ; update 0 {{ {STEP} }} ; replay 0 count=3")
    assert run.finish().graphs() == {TICK_NAME: 3}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (f"init ; disable graph ; graph 0 {{ {TICK} }} ; enable graph", "without graph trace"),
        (f"graph 0 {{ {TICK} }} ; finalize", "after cuptiFinalize"),
        ("graph 0 { kernel k ns=60000000000 slow=1 } ; replay 0 ; finalize", "in flight"),
    ],
)
def test_the_stand_in_crashes_where_the_driver_does(cuda, mistake, message):
    run = cuda(mistake, "replay 0")
    run.finish(-signal.SIGABRT)
    assert message in run.stderr


def test_the_stand_in_can_be_attached_again_if_graph_trace_was_never_on(cuda):
    run = cuda(
        f"graph 0 {{ {TICK} }} ; finalize ; cupti-state ; replay 0",
        "subscribe ; take-buffers ; enable kernel ; replay 0 ; flush ; cupti-state",
        options=NODE_MODE,
    )
    run.finish()
    assert run.stdout == "cupti:\ncupti: buffers kernel\n"
