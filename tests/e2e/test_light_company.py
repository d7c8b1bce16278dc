"""Light mode with the rest: pausing, node mode, probes, NVTX and other clients of CUPTI."""

from pathlib import Path

import pytest

import fake_cuda
from light_runs import GRAPHS, KERNELS, frames, notices

pytest_plugins = ["fake_cuda", "light_runs"]

GRAPH = "graph 0 { kernel inside ns=9000 count=2 }"
BUSY = "repeat 100 { kernel k ns=5000 count=3 ; replay 0 ; sleep 1 }"
NO_CUPTI = {"GRAPHSIGNAL_CUPTI_PATH": "/nowhere/libcupti.so.13"}


def test_it_neither_needs_nor_loads_cupti(light):
    for variables in (NO_CUPTI, {}):
        run = light("pid ; kernel k count=3", env=variables)
        assert "libcupti" not in Path(f"/proc/{fake_cuda.printed_pids(run)[0]}/maps").read_text()
        saved = run.finish()
        assert (saved.kernels(), notices(saved)) == ({"k": 3}, [])


def test_a_default_run_without_cupti_suggests_it(cuda):
    messages = cuda("kernel k", env=NO_CUPTI).finish().messages()
    assert any("--light" in message for message in messages), messages


def test_the_variable_turns_it_on(cuda):
    saved = cuda("kernel k", env={"GRAPHSIGNAL_LIGHT": "1"}).finish()
    assert (saved.number("cuda_time_estimated"), saved.kernels()) == (1, {"k": 1})


@pytest.mark.sanitized
def test_a_pause_stops_all_timing(light):
    run = light(GRAPH)
    turns = run.repeat_until_more(BUSY, "twin_launches")
    run.obey("pause")
    before = run.census()
    run.do(BUSY, "update 0 { kernel inside ns=9000 count=2 value=5 }", BUSY)
    after = run.census()
    assert (after["gates"], after["twin_launches"]) == (before["gates"], before["twin_launches"])
    run.obey("resume")
    turns += run.repeat_until_more(BUSY, "twin_launches")
    saved = run.finish()
    assert saved.kernels() == {"k": 300 * turns}
    assert 0 < saved.number("cuda_trace_coverage") < 1


@pytest.mark.sanitized
def test_node_mode_takes_over_without_a_restart(light):
    run = light(GRAPH)
    turns = run.repeat_until_more(BUSY, "twin_launches", by=3)
    assert run.tell("mode").stdout == "light\n"
    run.obey("mode", "node")
    assert run.tell("mode").stdout == "node\n"
    before = run.census()
    run.do(BUSY, "wait stream")
    after = run.census()
    assert (after["gates"], after["twin_launches"]) == (before["gates"], before["twin_launches"])
    saved = run.finish()
    assert saved.kernels() == {"k": 300 * (turns + 1), "inside": 200}
    assert saved.values(KERNELS)["k"] == pytest.approx(5000 * 300 * (turns + 1), rel=0.001)
    assert frames(saved)["k"]["counted"] == 300 * turns
    assert list(saved.samples(GRAPHS).values()) == [100 * turns]
    assert saved.samples("cuda_sync_nanoseconds") == {"stream": 1}


@pytest.mark.sanitized
def test_a_switch_amid_launches_shows_no_kernel_of_ours(light):
    run = light("background { repeat 100000 { kernel k count=20 ; sleep 1 } }")
    run.repeat_until_more("sleep 1", "samples", by=20)
    run.obey("mode", "node")
    assert run.finish().kernels().keys() == {"k"}


def test_a_switch_does_not_subscribe_while_the_program_changes_its_graphs(light):
    churn = "graph 0 { kernel k } ; replay 0 ; destroy 0 ; sleep 1"
    run = light(
        f"background {{ repeat 100000 {{ {churn} }} }}", env={"FAKE_CUPTI_SUBSCRIBE_MS": "200"}
    )
    run.signals_when(lambda s: s.graphs())
    run.obey("mode", "node")
    run.signals_when(lambda s: s.kernels())
    assert run.finish().kernels().keys() == {"k"}


def test_without_cupti_node_mode_is_refused_and_counting_goes_on(light):
    run = light("kernel k count=3", env=NO_CUPTI)
    refusal = run.tell("mode", "node")
    assert (refusal.returncode, "CUPTI" in refusal.stderr) == (1, True)
    run.do("kernel k count=4")
    assert run.finish().kernels() == {"k": 7}


def test_the_workloads_own_profiler_sees_no_kernel_of_ours(light, build):
    run = light(GRAPH)
    turns = run.repeat_until_more(BUSY, "twin_launches")
    run.do(
        f"load {fake_cuda.cupti(build)} ; subscribe ; take-buffers ; enable kernel ; cupti-state"
    )
    run.do(BUSY, "flush ; disable kernel ; finalize")
    assert "cupti: buffers kernel\n" in run.stdout
    turns += 1 + run.repeat_until_more(BUSY, "samples")
    assert run.finish().kernels() == {"k": 300 * turns}


@pytest.mark.sanitized
def test_probes_are_read_without_showing_in_the_totals(light):
    run = light("add jobs 5 ; observe-on-gpu inside 1000 ; copy device_to_host ; wait stream")
    run.signals_when(lambda s: s.series("inside"))
    run.do("observe-on-gpu inside 7 ; reset ; observe-on-gpu later 900")
    saved = run.finish()
    sums = [saved.series(name)[0]["stats"]["sum"] for name in ("inside", "later")]
    assert (saved.number("jobs"), sums) == (5, [1007, 900])
    assert saved.samples("cuda_memcpy_nanoseconds") == {"device_to_host": 1}
    assert saved.samples("cuda_sync_nanoseconds") == {"stream": 1}


@pytest.mark.sanitized
def test_ranges_get_the_time_of_the_work_inside_them(light):
    run = light(GRAPH, options=["--nvtx"])
    run.repeat_until_more(f"{BUSY} ; kernel a ns=20000 count=50", "twin_launches", by=3)
    run.do(
        "repeat 300 { range step { kernel a ns=20000 ; range mlp { kernel k ns=5000 count=2 ;"
        " replay 0 } } ; kernel k ns=5000 ; sleep 1 }"
    )
    saved = run.finish()
    assert saved.samples("nvtx_ranges_nanoseconds") == {"step": 300, "step/mlp": 300}
    expected = {"step": 300 * 48000, "step/mlp": 300 * 28000}
    assert saved.values("nvtx_gpu_nanoseconds") == pytest.approx(expected, rel=0.03)


def test_a_range_gets_the_time_of_launches_from_before_the_first_timing(light):
    work = "kernel gemm ns=200000 count=4 ; copy device_to_host pageable=1"
    saved = light(f"repeat 100 {{ range step {{ {work} }} }}", options=["--nvtx"]).finish()
    (frame,) = saved.series("nvtx_gpu_nanoseconds")[0]["stats"]["frames"]
    assert frame["value"] == pytest.approx(400 * 200000, rel=0.01)
    assert (frame["counted"], frame["estimated"]) == (500, 400)


def test_counting_goes_on_if_node_mode_was_asked_for_in_a_pause_and_cannot_be_had(cuda):
    run = cuda(options=["--light"], env=NO_CUPTI)
    fake_cuda.step(run, "kernel k count=3")
    for words in ["pause"], ["mode", "node"], ["resume"]:
        told = run.tell(*words)
    assert "cannot use CUPTI" in told.stderr
    fake_cuda.step(run, "kernel k count=4")
    assert run.finish().kernels() == {"k": 7}
