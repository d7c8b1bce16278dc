"""--nvtx: host time and GPU time by nested range."""

import functools
import itertools
import string

import pytest

from fake_cuda import printed_pids

pytest_plugins = ["fake_cuda"]

HOST, GPU = "nvtx_ranges_nanoseconds", "nvtx_gpu_nanoseconds"


@pytest.fixture
def nvtx(cuda):
    return functools.partial(cuda, options=["--nvtx"])


def test_it_is_off_by_default(cuda):
    saved = cuda("range step { kernel k }").finish()
    assert (saved.kernels(), saved.series(HOST), saved.series(GPU)) == ({"k": 1}, [], [])


@pytest.mark.sanitized
def test_work_is_charged_to_every_range_around_its_launch(nvtx):
    saved = nvtx(
        "range step { kernel a ns=1 ; range mlp { kernel b ns=20 count=2 ; sleep 20 } ;"
        " range io { copy host_to_device ns=300 ; memset device ns=4000 } }",
        "kernel outside ns=50000 ; range idle { threads 1 { kernel elsewhere } }",
        "threads 3 { range mlp { kernel b ns=7 count=100 } }",
    ).finish()
    assert saved.samples(HOST) == {"step": 1, "step/mlp": 1, "step/io": 1, "idle": 1, "mlp": 3}
    assert saved.values(HOST)["step"] > saved.values(HOST)["step/mlp"] >= 20 * 10**6
    assert saved.values(GPU) == {"step": 4341, "step/mlp": 40, "step/io": 4300, "mlp": 2100}
    assert saved.losses() == {}


@pytest.mark.parametrize("mode", ["graph", "node", "auto"])
def test_a_graph_is_charged_to_the_range_of_its_replay(cuda, mode):
    run = cuda(
        "range capture { graph 0 { range inner { kernel k ns=500 } } } ; replay 0",
        "background { graph 0 { kernel k ns=500 } ;"
        " repeat 300 { range decode { replay 0 } ; sleep 10 } ; print done }",
        options=["--nvtx", "--cuda-graph-trace", mode],
    )
    run.await_output("done")
    saved = run.finish()
    assert (saved.values(GPU), saved.samples(GPU)) == ({"decode": 150000}, {"decode": 300})
    assert bool(saved.samples("cuda_graph_kernels_nanoseconds")) == (mode == "auto")


@pytest.mark.sanitized
def test_domains_and_all_forms_of_names_work_without_cuda(nvtx):
    saved = nvtx(
        "push a domain=1 ; push b ; pop domain=1 ; pop",
        "push né€😀 wide=1 ; pop ; push r registered=1 ; pop",
        "push ü wide=1 registered=1 domain=2 ; pop domain=2",
        "range outer { start plain } ; threads 1 { end } ; end ; start s domain=1 ; end",
    ).finish()
    names = ["lib1:a", "lib1:a/b", "né€😀", "r", "lib2:ü", "outer", "plain", "lib1:s"]
    assert saved.samples(HOST) == dict.fromkeys(names, 1)
    assert (saved.series(GPU), saved.series("cuda_kernels_nanoseconds")) == ([], [])
    assert saved.losses() == {}


def test_a_million_step_numbers_fold_into_one_name(nvtx):
    saved = nvtx("steps step 1000000 { }").finish()
    assert saved.samples(HOST) == {f"step{i}": 1 for i in range(128)} | {"step#": 1000000 - 128}
    assert saved.losses() == {}


def test_past_the_last_path_outer_ranges_keep_their_gpu_time(nvtx):
    names = itertools.islice(itertools.product(string.ascii_lowercase, repeat=3), 4094)
    saved = nvtx(
        "push outer",
        *(f"range {''.join(name)} {{ }}" for name in names),
        "range late { range aaa { kernel k ns=9 } } ; pop ; range last { kernel k ns=5 }",
    ).finish()
    assert (len(saved.samples(HOST)), saved.samples(HOST)["outer/aaa"]) == (4096, 1)
    assert saved.values(GPU) == {"outer": 9, "other": 5}
    assert saved.losses() == {"name_limit": 2}


@pytest.mark.sanitized
def test_unbalanced_calls_do_no_harm(nvtx):
    saved = nvtx(
        "pop ; pop domain=1 ; end ; threads 1 { push left-open }",
        "repeat 40 { push d } ; kernel k ns=3 ; repeat 50 { pop } ; range after { kernel k ns=4 }",
    ).finish()
    nested = ["/".join("d" * depth) for depth in range(1, 33)]
    assert saved.samples(HOST) == dict.fromkeys([*nested, "after"], 1)
    assert saved.values(GPU) == dict.fromkeys(nested, 3) | {"after": 4}
    assert saved.losses() == {"nvtx_range": 8}


def test_workers_forked_inside_a_range_have_ranges_of_their_own(nvtx):
    run = nvtx("range parent { fork 2 { pid ; init ; range work { kernel k ns=6 } ; pop } }")
    saved = run.finish()
    assert saved.samples(HOST) == {"parent": 1, "work": 2}
    assert [saved.values(GPU, pid=pid) for pid in printed_pids(run)] == [{"work": 6}] * 2
    assert saved.losses() == {}


def test_a_forked_worker_of_a_paused_run_still_times_its_ranges(cuda):
    run = cuda("range a { fork 1 { init ; range b { kernel k } } }", options=["--nvtx", "--paused"])
    assert run.finish().samples(HOST) == {"a": 1, "b": 1}
