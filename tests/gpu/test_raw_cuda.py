import signal
import time

import pytest

MIB = 1 << 20
TICK_GRAPH = "fef09bf3f5c64d40"
ADD_SCALE_GRAPH = "98a5c37dbc825c62"


@pytest.mark.alone
def test_known_work_from_eight_threads(launch, program):
    run = launch(program("known_work.cu"), "threads").finish()
    assert run.kernels() == {"nothing": 40000, "spin_100us": 1600, "spin_1ms": 160}
    sizes = {"host_to_device": MIB, "device_to_device": MIB // 2, "device_to_host": MIB // 4}
    assert run.samples("cuda_memcpy_nanoseconds") == dict.fromkeys(sizes, 80)
    for kind, size in sizes.items():
        assert run.number("cuda_memcpy_bytes", kind=kind) == 80 * size
    assert run.samples("cuda_memset_nanoseconds") == {"device": 80}
    assert run.number("cuda_memset_bytes", kind="device") == 80 * MIB // 8
    # The program also polls 320,000 times.
    waits = run.samples("cuda_sync_nanoseconds")
    assert waits == {"context": 8, "stream": 80, "event": 160, "stream_wait_event": 160}
    assert (run.losses(), run.messages()) == ({}, [])

    times = run.values("cuda_kernels_nanoseconds")
    errors = [times["spin_100us"] / 1600e5 - 1, times["spin_1ms"] / 160e6 - 1]
    print(f"\ncounts and bytes exact; waits {waits}")
    print("100 us kernels {:+.2%}, 1 ms kernels {:+.2%}".format(*errors))
    assert max(map(abs, errors)) < 0.02


@pytest.mark.alone
def test_a_kernel_that_runs_for_seconds(launch, program):
    run = launch(program("known_work.cu"), "long").finish()
    assert run.kernels() == {"spin_3s": 1}
    assert run.values("cuda_kernels_nanoseconds")["spin_3s"] == pytest.approx(3e9, rel=0.02)
    assert run.values("cuda_sync_nanoseconds")["stream"] == pytest.approx(3e9, rel=0.02)
    assert (run.losses(), run.messages()) == ({}, [])


@pytest.mark.parametrize(
    ("ending", "status", "losses"),
    [
        ("plain", 0, {}),
        ("reset", 0, {}),
        ("unfinished", 0, {"unfinished": 1}),
        ("killed", -signal.SIGKILL, {"unflushed": 1}),
    ],
)
def test_50_ms_of_work_is_counted_however_it_ends(launch, program, ending, status, losses):
    run = launch(program("known_work.cu"), ending).finish(status)
    assert run.kernels() == {"spin_1ms": 50}
    assert run.losses() == losses
    assert run.resources("process")[0]["attributes"]["process.gpus"].startswith("GPU-")


def test_graph_mode_gives_one_frame_for_each_structure(launch, program):
    run = launch(program("graphs.cu"), "two").finish()
    print(f"\ngraph mode: graphs {run.graphs()}, kernels {run.kernels()}")
    assert run.graphs() == {TICK_GRAPH: 1000, ADD_SCALE_GRAPH: 2000}
    assert (run.kernels(), run.losses()) == ({}, {})
    assert run.number("cuda_graph_trace_mode") == 0


def test_node_mode_gives_the_kernels_inside(launch, program):
    run = launch(program("graphs.cu"), "two", options=["--cuda-graph-trace=node"]).finish()
    print(f"\nnode mode: graphs {run.graphs()}, kernels {run.kernels()}")
    assert run.kernels() == {"_Z4tickv": 1000, "_Z3addPf": 4000, "_Z5scalePf": 2000}
    assert (run.graphs(), run.losses()) == ({}, {})
    assert run.number("cuda_graph_trace_mode") == 1


def test_replays_count_under_the_structure_that_was_launched(launch, program):
    graphs = launch(program("graphs.cu"), "swap").finish().graphs()
    assert graphs.pop(TICK_GRAPH) == 5
    assert list(graphs.values()) == [3]


def test_data_stays_fresh_on_a_queue_that_never_drains(launch, program):
    run = launch(program("graphs.cu"), "queue")
    readings = []
    started = run.signals_when(lambda s: s.number("cuda_data_age_nanoseconds"))
    if int(started.resources("process")[0]["attributes"]["cupti.version"]) < 130000:
        saved = run.finish()
        assert sum(saved.graphs().values()) + sum(saved.losses().values()) == 900
        pytest.xfail("CUPTI 12 holds these replays back, and loses some; the loss is counted")
    while (replays := sum((signals := run.signals()).graphs().values())) < 600:
        readings.append((time.time(), replays, signals.number("cuda_data_age_nanoseconds")))
        time.sleep(0.1)
    assert sum(run.finish().graphs().values()) == 900

    # The age of the oldest replay that had ended and was not shown, by the program's own clock.
    ended = [float(line) for line in run.stdout.split()]
    ages = [(at - ended[replays], gauge / 1e9) for at, replays, gauge in readings if gauge]
    print(f"\noldest data {max(ages)[0]:.2f} s; largest gauge {max(g for _, g in ages):.2f} s")
    assert all(age <= gauge + 0.1 and age <= 5 for age, gauge in ages)
