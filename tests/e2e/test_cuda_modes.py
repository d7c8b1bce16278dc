"""Auto mode, changing the mode and pausing. The stand-ins abort on each known hazard."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fake_cuda
from fake_cuda import step
from harness import wait_for

pytest_plugins = ["fake_cuda"]

GRAPH = "graph 0 { kernel big ns=3000 ; kernel small ns=1000 count=2 ; memset device }"
CHURN = (
    "graph 0 { kernel a ; kernel b } ; replay 0 count=3 ; update 0 { kernel a ; kernel b } ; "
    "replay 0 ; kernel eager ; destroy 0"
)
INSIDE = "cuda_graph_kernels_nanoseconds"
AUTO = ["--cuda-graph-trace=auto"]


def obey(run, *words):
    done = run.tell(*words)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.sanitized
def test_auto_counts_each_replay_once_and_shows_the_kernels_inside(cuda):
    script = [GRAPH, "kernel eager ; repeat 300 { replay 0 count=2 ; sleep 2 }"]
    saved = cuda(*script, options=AUTO).finish()
    ((name, replays),) = saved.graphs().items()
    assert replays == saved.opened_replays() == 600
    assert saved.samples(INSIDE, graph=name) == {"big": 600, "small": 1200}
    assert saved.values(INSIDE, graph=name) == {"big": 600 * 3000, "small": 1200 * 1000}
    assert saved.values("cuda_graphs_nanoseconds")[name] >= 600 * 6000
    assert saved.kernels() == {"eager": 1}
    assert saved.samples("cuda_memset_nanoseconds") == {}
    assert saved.number("cuda_graph_trace_mode") == 0
    assert (saved.number("cuda_trace_coverage"), saved.losses()) == (1, {})


def test_auto_keeps_up_with_more_replays_in_a_second_than_can_be_open(cuda):
    script = ["graph 0 { kernel only }", "repeat 60 { replay 0 count=500 ; sleep 25 }"]
    saved = cuda(*script, options=AUTO).finish()
    assert (list(saved.graphs().values()), saved.kernels()) == ([30000], {})


def test_replays_that_cannot_be_open_count_as_in_node_mode(cuda):
    script = "fault keep-buffers ; replay 0 count=20000 ; fault keep-buffers count=0"
    saved = cuda("graph 0 { kernel only }", script, options=AUTO).finish()
    assert (list(saved.graphs().values()), saved.kernels()) == ([16384], {"only": 20000 - 16384})


@pytest.mark.parametrize("mode", ["node", "auto"])
def test_a_replay_whose_nodes_reach_into_a_pause_gives_no_wrong_time(cuda, mode):
    run = cuda("graph 0 { kernel long ns=2000000000 slow=1 }", options=["--cuda-graph-trace", mode])
    step(run, "replay 0")
    obey(run, "pause")
    step(run, "replay 0 ; wait stream")
    saved = run.finish()
    assert (saved.kernels(), saved.graphs(), saved.samples(INSIDE)) == ({}, {}, {})
    assert saved.losses() == {}


def test_a_replay_with_a_node_of_unknown_time_is_not_counted(cuda):
    script = ["graph 0 { kernel fine ; kernel bad start=5 end=1 }", "replay 0"]
    saved = cuda(*script, options=AUTO).finish()
    assert (saved.graphs(), saved.losses()) == ({}, {"invalid": 1})


def test_a_replay_whose_nodes_fill_several_buffers_counts_once(cuda):
    saved = cuda("graph 0 { kernel node count=2000 }", "replay 0 count=5", options=AUTO).finish()
    assert list(saved.graphs().values()) == [5]
    assert (saved.opened_replays(), saved.samples(INSIDE)) == (5, {"node": 10000})


@pytest.mark.sanitized
def test_auto_is_exact_while_threads_make_and_launch_graphs(cuda):
    saved = cuda(f"threads 8 {{ repeat 400 {{ {CHURN} ; sleep 1 }} }}", options=AUTO).finish()
    assert list(saved.graphs().values()) == [8 * 400 * 4]
    assert saved.samples(INSIDE) == {"a": 8 * 400 * 4, "b": 8 * 400 * 4}
    assert saved.kernels() == {"eager": 8 * 400}


@pytest.mark.sanitized
def test_the_mode_changes_between_node_and_auto(cuda):
    run = cuda(GRAPH, options=["--cuda-graph-trace=node"])
    step(run, "replay 0 count=3")
    obey(run, "mode", "auto")
    step(run, "replay 0 count=5 ; graph 1 { kernel late } ; replay 1")
    assert run.signals().number("cuda_graph_trace_mode") == 0
    assert run.tell("mode").stdout == "auto\n"
    obey(run, "mode", "node")
    step(run, "replay 0 count=7 ; replay 1 count=2")
    saved = run.finish()
    assert sorted(saved.graphs().values()) == [1, 5]
    assert saved.samples(INSIDE) == {"big": 5, "small": 10, "late": 1}
    assert saved.kernels() == {"big": 10, "small": 20, "late": 2}


@pytest.mark.parametrize("mode", ["node", "auto"])
def test_a_process_never_leaves_graph_mode(cuda, mode):
    run = cuda(GRAPH)
    step(run, "replay 0 count=3")
    refusal = run.tell("mode", mode)
    assert (refusal.returncode, "Start the run in that mode" in refusal.stderr) == (1, True)
    assert run.tell("mode").stdout == "graph\n"
    step(run, "replay 0 count=5")
    saved = run.finish()
    assert (list(saved.graphs().values()), saved.kernels()) == ([8], {})


@pytest.mark.parametrize("mode", ["node", "auto"])
def test_graph_mode_is_refused_while_a_graph_made_in_another_lives(cuda, mode):
    run = cuda(GRAPH, options=["--cuda-graph-trace", mode])
    step(run)
    refusal = run.tell("mode", "graph")
    assert refusal.returncode == 1
    assert "graphs that were made in node or auto mode" in refusal.stderr
    assert run.tell("mode").stdout == f"{mode}\n"
    step(run, "replay 0 ; destroy 0")
    obey(run, "mode", "graph")
    step(run, "graph 1 { kernel hidden } ; replay 1 count=4")
    saved = run.finish()
    by_nodes = saved.kernels() if mode == "node" else saved.samples(INSIDE)
    assert (max(saved.graphs().values()), by_nodes) == (4, {"big": 1, "small": 2})


@pytest.mark.sanitized
def test_a_paused_start_loads_no_cupti_and_resumes_in_node_mode(cuda):
    run = cuda("pid", GRAPH, "replay 0 ; kernel unseen", options=["--paused"])
    step(run)
    with open(f"/proc/{fake_cuda.printed_pids(run)[0]}/maps") as maps:
        assert "libcupti" not in maps.read()
    paused = run.signals_when(lambda s: s.number("cuda_trace_coverage") == 0)
    assert not paused.series("cuda_kernels_nanoseconds")
    assert run.tell("mode").stdout == "graph (paused)\n"

    assert "is now in node mode" in obey(run, "resume")
    step(run, "replay 0 count=2")
    saved = run.finish()
    assert (saved.kernels(), saved.graphs()) == ({"big": 2, "small": 4}, {})
    assert saved.number("cuda_graph_trace_mode") == 1
    assert 0 < saved.number("cuda_trace_coverage") < 1


def test_a_process_that_starts_later_follows_the_latest_control(cuda):
    run = cuda(options=["--paused"])
    step(run, "spawn 1 { kernel unseen }")
    obey(run, "resume")
    step(run, f"spawn 1 {{ {GRAPH} ; replay 0 }}")
    obey(run, "mode", "node")
    step(run, f"spawn 1 {{ {GRAPH} ; replay 0 }}")
    saved = run.finish()
    assert (list(saved.graphs().values()), saved.kernels()) == ([1], {"big": 1, "small": 2})


def test_resume_says_when_another_tool_holds_cupti(cuda, build):
    run = cuda(f"init ; load {fake_cuda.cupti(build)} ; subscribe", options=["--paused"])
    step(run)
    refusal = run.tell("resume")
    assert (refusal.returncode, "cannot use CUPTI" in refusal.stderr) == (1, True)
    assert any("Another tool" in message for message in run.finish().messages())


@pytest.mark.sanitized
@pytest.mark.parametrize("mode", ["graph", "auto"])
def test_nothing_is_counted_while_paused(cuda, mode):
    run = cuda(GRAPH, "replay 0 ; kernel eager", options=["--cuda-graph-trace", mode])
    step(run)
    assert "keeps CUPTI attached" in obey(run, "pause")
    step(run, "repeat 30 { replay 0 ; kernel eager ; wait stream ; sleep 10 }")
    step(run, "graph 1 { kernel made_while_paused }")
    obey(run, "resume")
    step(run, "replay 0 count=2 ; replay 1")
    saved = run.finish()
    assert (sorted(saved.graphs().values()), saved.kernels()) == ([1, 3], {"eager": 1})
    assert saved.samples("cuda_sync_nanoseconds") == {}


@pytest.mark.sanitized
def test_a_kernel_that_outlasts_a_pause_counts_whole(cuda):
    run = cuda(options=["--cuda-graph-trace=node"])
    step(run, "kernel long ns=700000000 slow=1")
    obey(run, "pause")
    step(run, "kernel unseen ; wait stream")
    obey(run, "resume")
    step(run, "kernel seen")
    saved = run.finish()
    assert saved.values("cuda_kernels_nanoseconds") == {"long": 700000000, "seen": 1000}
    assert saved.losses() == {}


@pytest.mark.sanitized
@pytest.mark.parametrize("mode", ["node", "auto"])
def test_no_kind_is_switched_while_a_graph_is_launched_by_nodes(cuda, mode):
    replaying = "graph 0 { kernel node count=300 } ; repeat 100000 { replay 0 count=9 ; sleep 1 }"
    run = cuda(f"background {{ {replaying} }}", options=["--cuda-graph-trace", mode])
    run.signals_when(lambda s: s.kernels() or s.graphs())
    for command in ["pause", "resume"] * 25:
        obey(run, command)
    assert run.signals().losses() == {}
    run.send("_exit 0")
    run.finish()


SLOW_LAUNCHES = {"FAKE_CUDA_GRAPH_LAUNCH_MS": "400"}
REPLAYING = "background { graph 0 { kernel node } ; print replaying ; replay 0 count=100000 }"


def assert_it_survives(run, *words):
    run.await_output("replaying")
    obey(run, *words)
    run.signals_when(lambda s: s.kernels().get("node", 0) > 1)
    run.send("_exit 0")
    run.finish()


@pytest.mark.parametrize(("option", "command"), [("--paused", "resume"), ("--light", "mode node")])
def test_a_late_attach_waits_for_a_launch_that_began_before_it(cuda, option, command):
    run = cuda(REPLAYING, options=[option], env=SLOW_LAUNCHES)
    assert_it_survives(run, *command.split())


def test_launches_are_held_back_for_all_of_a_slow_switch(cuda):
    run = cuda("init", options=["--cuda-graph-trace=node"], env=SLOW_LAUNCHES)
    step(run, "fault slow-enable")
    obey(run, "pause")
    run.send(REPLAYING)
    assert_it_survives(run, "resume")


def test_an_exit_during_a_late_attach_ends_it(cuda):
    run = cuda("pid ; context", options=["--paused"])
    step(run)
    maps = Path(f"/proc/{fake_cuda.printed_pids(run)[0]}/maps")
    with ThreadPoolExecutor() as pool:
        resuming = pool.submit(run.tell, "resume")
        wait_for(lambda: "libcupti" in maps.read_text())
        saved = run.finish()
    assert "cannot use CUPTI" not in resuming.result().stderr
    assert saved.losses() == {}


def test_an_exit_waits_for_a_late_subscription(cuda):
    run = cuda("context", options=["--paused"], env={"FAKE_CUPTI_SUBSCRIBE_MS": "500"})
    step(run)
    with ThreadPoolExecutor() as pool:
        pool.submit(run.tell, "resume")
        wait_for(lambda: "subscribing" in run.stderr)
        assert run.finish().losses() == {}


def test_a_stopped_process_does_not_pass_for_paused(cuda):
    run = cuda("pid ; kernel add")
    step(run)
    (pid,) = fake_cuda.printed_pids(run)
    os.kill(pid, signal.SIGSTOP)
    refusal = run.tell("pause")
    os.kill(pid, signal.SIGCONT)
    assert (refusal.returncode, "has not answered" in refusal.stderr) == (1, True)
    run.finish()


def test_a_run_is_found_from_inside_and_by_its_commands_pid(launch, build):
    script = f"{build}/bin/graphsignal pause && {build}/bin/graphsignal mode --pid $$"
    run = launch("sh", "-c", script, options=AUTO)
    run.finish()
    assert run.stdout == "auto (paused)\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root to become another user")
def test_another_user_cannot_control_a_run(launch, build):
    # Through a descriptor, since that user may not reach the build folder.
    as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 pause"
    program = build / "bin/graphsignal"
    run = launch("sh", "-c", f"{as_nobody} 3<{program}; echo $?; {program} mode")
    run.finish()
    assert run.stdout == "1\ngraph\n"
    assert "did not answer" in run.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["mode", "fast"], 2, "graph, node or auto, not 'fast'"),
        (["pause", "now"], 2, "unexpected argument 'now'"),
        (["resume", "--pid", "x"], 2, "--pid must be a whole number"),
    ],
)
def test_bad_usage_is_refused(build, words, status, message):
    command = [build / "bin/graphsignal", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr


def test_a_resume_during_a_capture_is_not_mistaken_for_a_takeover(cuda):
    run = cuda("context", options=["--paused"])
    run.send("graph 1 { print capturing ; repeat 45 { kernel captured ; sleep 100 } }")
    run.await_output("capturing")
    obey(run, "resume")
    step(run, "kernel after count=5")
    saved = run.finish()
    assert (saved.kernels(), saved.losses()) == ({"after": 5}, {})
