"""The command line, its variables, and the listening port."""

import contextlib
import errno
import re
import socket

import pytest

from harness import BUILD, ROOT, opener
from launching import IDLE, listening_socket, run_to_end, shell

VERSION = (ROOT / "VERSION").read_text().strip()
DEFAULT_PORT = 18259


@pytest.mark.parametrize("option", ["--version", "-V"])
def test_version(option):
    done = run_to_end(option)
    assert (done.returncode, done.stdout) == (0, f"graphsignal-run {VERSION}\n")


@pytest.mark.parametrize("option", ["--help", "-h"])
def test_help_names_the_options_and_variables(option):
    done = run_to_end(option)
    assert done.returncode == 0
    for word in ("--listen-host", "--cuda-graph-trace", "--output", "GRAPHSIGNAL_LISTEN_PORT"):
        assert word in done.stdout


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "no command given"),
        (["--listen-port"], "--listen-port needs a value"),
        (["--listen-port=http", "echo"], "--listen-port must be a whole number"),
        (["--listen-port", "65536", "echo"], "from 0 to 65535"),
        (["--cuda-graph-trace", "all", "echo"], "must be graph, node or auto"),
        (["--listen-prot=1", "echo"], "did you mean '--listen-port'"),
        (["--no-gpm=1", "echo"], "takes no value"),
    ],
)
def test_bad_usage_starts_nothing(build, words, complaint):
    done = run_to_end(*words, program=build / "bin/graphsignal-run")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(f"graphsignal-run: .*{re.escape(complaint)}.*\n", done.stderr)


def test_a_bad_variable_is_named_unless_an_option_beats_it():
    env = {"GRAPHSIGNAL_LISTEN_PORT": "http"}
    assert "GRAPHSIGNAL_LISTEN_PORT must be" in run_to_end("true", env=env).stderr
    assert run_to_end("--listen-port", "0", "true", env=env).returncode == 0


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_words_after_the_command_are_its_own(separator):
    done = run_to_end(*separator, "printf", "<%s>", "--help", "--", "", "a b", "--listen-port=x")
    assert done.stdout == "<--help><--><><a b><--listen-port=x>"


def test_run_is_also_a_subcommand():
    assert run_to_end("run", *shell("exit 3"), program=BUILD / "bin/graphsignal").returncode == 3


@pytest.mark.parametrize(
    ("words", "variable", "seen"),
    [
        (["--cuda-graph-trace", " Node "], "", "node"),
        (["--cuda-graph-trace=node", "--cuda-graph-trace=graph"], "node", "graph"),
        ([], "node", "node"),
        ([], "nonsense", "graph"),
    ],
)
def test_the_graph_mode_reaches_the_workload(words, variable, seen):
    name = "GRAPHSIGNAL_CUDA_GRAPH_TRACE"
    assert run_to_end(*words, "printenv", name, env={name: variable}).stdout == f"{seen}\n"


def test_unsupported_options_draw_a_notice():
    done = run_to_end("--dcgm-exporter=unused", "--rocm-kernel-trace", "all", "true")
    assert done.returncode == 0
    assert "--dcgm-exporter is not supported" in done.stderr
    assert "--rocm-kernel-trace is not supported" in done.stderr


def test_the_listen_host_comes_from_its_variable(launch):
    run = launch(*IDLE, env={"GRAPHSIGNAL_LISTEN_HOST": "127.0.0.2"})
    with opener.open(f"http://127.0.0.2:{run.port}/health", timeout=20) as reply:
        assert reply.status == 200
    assert "listening on 127.0.0.2:" in run.stderr


def test_a_busy_named_port_starts_nothing():
    with listening_socket() as holder:
        port = holder.getsockname()[1]
        done = run_to_end(f"--listen-port={port}", "echo")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in done.stderr


def test_a_named_port_is_free_again_right_after_a_run(launch):
    # An address of its own, so that no other test is handed this port in between.
    host = "--listen-host=127.0.0.3"
    first = launch(*IDLE, options=[host])
    opener.open(f"http://127.0.0.3:{first.port}/health", timeout=20).close()
    first.finish()
    done = run_to_end(host, f"--listen-port={first.port}", "true")
    assert (done.returncode, done.stderr) == (0, "")


def test_a_busy_default_port_moves_on():
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(socket.create_server(("127.0.0.4", DEFAULT_PORT)))
        except OSError as error:
            assert error.errno == errno.EADDRINUSE
        done = run_to_end("--listen-host=127.0.0.4", "true", env={"GRAPHSIGNAL_LISTEN_PORT": ""})
    assert done.returncode == 0
    moved = re.search(rf"port {DEFAULT_PORT} is busy; listening on 127.0.0.4:(\d+)", done.stderr)
    assert int(moved.group(1)) > DEFAULT_PORT
