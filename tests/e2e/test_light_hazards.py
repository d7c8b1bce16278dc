"""Light mode harms no workload. The stand-in driver aborts on each hazard that is known."""

import pytest

from fake_cuda import printed_pids
from light_runs import INSIDE, frames, mean_ns, notices

pytest_plugins = ["fake_cuda", "light_runs"]

BUSY = "repeat 50 { kernel k ns=5000 count=10 ; sleep 1 }"
HOT = "repeat 100 { replay 0 count=3 ; sleep 1 }"


@pytest.mark.parametrize("stream", [0, 1])
def test_launches_behind_a_persistent_kernel_are_all_counted(light, stream):
    run = light("kernel forever persistent=1")
    run.do(f"repeat 200 {{ kernel k stream={stream} count=2000 ; sleep 1 }}")
    assert run.finish().kernels() == {"forever": 1, "k": 400000}


def test_a_persistent_kernel_may_start_in_a_graph(light):
    run = light("graph 0 { kernel forever persistent=1 } ; replay 0 stream=1", BUSY, BUSY)
    assert run.finish().kernels() == {"k": 1000}


def test_a_persistent_kernel_may_start_in_a_pause(light):
    run = light("kernel forever persistent=1 stream=1", options=["--paused"])
    run.obey("resume")
    run.do(BUSY, BUSY)
    assert run.finish().kernels()["k"] == 1000


def test_sampling_backs_off_when_launches_block(light):
    run = light("repeat 500 { kernel k count=100 ; sleep 1 }", env={"CUDA_LAUNCH_BLOCKING": "1"})
    assert run.census()["void_gates"] < 200
    frame = frames(run.finish())["k"]
    assert (frame["samples"], frame["timed"], frame["value"]) == (50000, 0, 0)


def test_launches_that_block_get_a_notice_with_advice(light):
    run = light(env={"CUDA_LAUNCH_BLOCKING": "1"})
    run.repeat_until(BUSY, lambda: notices(run.signals()))
    [notice] = notices(run.finish())
    assert "CUDA_LAUNCH_BLOCKING=1. Unset that if it is set" in notice


def test_without_the_ptx_compiler_it_counts_and_says_why_nothing_is_timed(light):
    saved = light(BUSY, env={"CUDA_DISABLE_PTX_JIT": "1"}).finish()
    assert (saved.kernels(), frames(saved)["k"]["timed"]) == ({"k": 500}, 0)
    assert len(notices(saved)) == 1


def test_the_first_launch_may_be_a_captured_one(light):
    run = light("graph 0 { kernel k ns=9000 count=3 }")
    run.repeat_until_more(HOT, "samples")
    assert run.finish().kernels() == {}


@pytest.mark.sanitized
@pytest.mark.parametrize("ending", ["reset", "release"])
def test_timing_goes_on_in_the_next_context(light, ending):
    run = light()
    for turn in range(2):
        run.do(f"graph 0 {{ kernel inside{turn} ns=900000 }}")
        run.repeat_until_more(
            f"kernel k{turn} ns=7000 module=0 count=50 ; {HOT}", "twin_launches", 5
        )
        run.do(ending)
    assert run.census()["twins_alive"] == 0
    saved = run.finish()
    means = {name: mean_ns(frame) for name, frame in frames(saved).items()}
    assert means == pytest.approx({"k0": 7000, "k1": 7000}, rel=0.001)
    assert saved.samples(INSIDE).keys() == {"inside0", "inside1"}


def test_a_release_that_is_not_the_last_loads_nothing_again(light):
    run = light(BUSY, "kernel forever persistent=1 stream=1 ; release count=1")
    run.repeat_until_more(BUSY, "samples")
    run.finish()


def test_contexts_that_are_created_and_destroyed_are_each_timed(light):
    run = light(env={"FAKE_CUDA_GPUS": "0,1"})
    for turn in range(40):
        run.do(f"own-context {{ kernel k{turn} ns=7000 device={turn % 2} module=0 count=200 }}")
    found = frames(run.finish())
    assert [found[f"k{turn}"]["samples"] for turn in range(40)] == [200] * 40
    assert mean_ns(found["k39"]) == pytest.approx(7000, rel=0.001)


def time_by_gpu(light, first, second):
    """For each launch."""
    turn = f"kernel {first} count=2 ; kernel {second} device=1 count=2"
    # Slowly at first, or a few early samples would stand for most of so short a run.
    run = light(f"repeat 40 {{ {turn} ; sleep 10 }}", env={"FAKE_CUDA_GPUS": "0,1"})
    run.do(f"repeat 1000 {{ {turn} ; sleep 1 }}")
    launches = 2 * 1040
    by_gpu = run.finish().series("cuda_device_kernel_nanoseconds")
    return sorted(series["stats"]["total"] / launches for series in by_gpu)


def test_each_gpu_has_its_own_time(light):
    assert time_by_gpu(light, "a ns=20000", "b ns=50000") == pytest.approx([20000, 50000], rel=0.1)


def test_two_gpus_that_run_the_same_kernel_share_its_time(light):
    assert time_by_gpu(light, "k ns=20000", "k ns=50000") == pytest.approx([20000, 50000], rel=0.3)


@pytest.mark.sanitized
@pytest.mark.parametrize("stream", ["created", "per-thread"])
def test_threads_that_do_everything_at_once(light, stream):
    nodes = "kernel b ns=9000000 value={} ; kernel c library=0 ; user-object"
    turn = (
        f"kernel a module=0 count=5 ; kept-graph 0 {{ {nodes.format(1)} }} ;"
        f" repeat 20 {{ replay 0 count=5 ; sleep 1 }} ; update 0 {{ {nodes.format(2)} }} ;"
        " repeat 10 { replay 0 count=5 ; set-kernel 0 0 b ns=9000000 value=3 ;"
        " replay 0 stream=1 ; sleep 1 } ;"
        " destroy 0 await=1 ; unload module=0 ; unload library=0 ; wait stream"
    )
    run = light(
        f"threads 8 {{ repeat 20 {{ {turn} }} ; result }}", env={"FAKE_CUDA_STREAM": stream}
    )
    saved = run.finish()
    assert (saved.kernels(), sum(saved.graphs().values())) == ({"a": 800}, 160 * 160)
    assert saved.losses() == {}


@pytest.mark.sanitized
def test_contexts_end_while_twins_are_built(light):
    turn = (
        "kernel a count=20 ; graph 0 { kernel b ns=900000 count=50 } ;"
        " repeat 20 { replay 0 count=9 ; sleep 1 }"
    )
    saved = light(f"threads 4 {{ repeat 25 {{ own-context {{ {turn} }} }} ; result }}").finish()
    assert (saved.kernels(), list(saved.graphs().values())) == ({"a": 2000}, [100 * 180])


# Not sanitized: ASan's allocator can hang in a child that was forked beside a thread.
def test_a_child_forked_after_cuda_adds_nothing(light):
    run = light("background { repeat 300 { kernel beside count=100 ; sleep 1 } ; print all }")
    run.do("kernel k count=7 ; repeat 30 { fork 2 { print child } } ; kernel k")
    run.await_output("all\n")
    saved = run.finish()
    assert (saved.kernels(), saved.losses()) == ({"k": 8, "beside": 30000}, {})


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_each_worker_reports_its_own(light, start):
    run = light(f"{start} 3 {{ pid ; kernel k count=40 }}")
    saved = run.finish()
    assert [saved.kernels(pid=pid) for pid in printed_pids(run)] == [{"k": 40}] * 3
    assert saved.losses() == {}


@pytest.mark.sanitized
@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("_exit 4", 4)])
def test_a_process_may_end_while_threads_launch_and_twins_are_built(light, ending, status):
    turn = "graph 0 { kernel b ns=900000 count=50 } ; repeat 10 { replay 0 count=9 ; sleep 1 }"
    run = light(f"kernel k count=7 ; repeat 4 {{ background {{ repeat 100000 {{ {turn} }} }} }}")
    run.repeat_until_more("sleep 1", "twins_built", by=3)
    run.send(ending)
    assert run.run.finish(status).kernels() == {"k": 7}


def test_a_driver_that_is_too_old_is_named(light):
    saved = light(BUSY, env={"FAKE_CUDA_DRIVER_VERSION": "12020"}).finish()
    (notice,) = notices(saved)
    assert ("12.3" in notice, saved.kernels()) == (True, {})


def test_a_copy_that_a_kernel_may_wait_for_is_not_held_up(light):
    copies = "copy host_to_device pinned=1 stream=1 count=100 ; memset device stream=1 count=100"
    saved = light(f"kernel k ; {copies} ; copy device_to_host pinned=1 count=100").finish()
    assert saved.values("cuda_memset_nanoseconds") == {"device": 0}
    times = saved.values("cuda_memcpy_nanoseconds")
    assert times == {"host_to_device": 0, "device_to_host": pytest.approx(100000, rel=0.01)}
