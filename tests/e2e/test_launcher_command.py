"""The command starts, and ends, as it would without us."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD
from launching import IDLE, python, run_to_end, shell

LIBRARY = "lib/libgraphsignal-inject.so"


@pytest.mark.sanitized
@pytest.mark.parametrize("status", [0, 3, 255])
def test_exit_status(launch, status):
    saved = launch(*shell(f"exit {status}")).finish(status)
    assert saved["run"] == {"finished": True, "exit_status": status, "signal": None}
    assert (f"Process exited with non-zero code {status}" in saved.messages()) == (status != 0)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGSEGV", "SIGINT", "SIGPIPE"])
def test_the_launcher_dies_of_the_same_signal(launch, name):
    number = signal.Signals[name].value
    source = f"""
import contextlib, os, resource, signal
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with contextlib.suppress(OSError):
    signal.signal({number}, signal.SIG_DFL)
os.kill(os.getpid(), {number})
"""
    saved = launch(*python(source)).finish(-number)
    assert saved["run"] == {"finished": True, "exit_status": None, "signal": number}
    assert saved.messages()[-1] == f"Process terminated by signal {number}"
    assert saved["errors"][-1]["tags"]["stream"] == "exit"


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        ("no-such-command", 127, "command not found"),
        ("no_such_module", 127, "command not found"),
        ("folder", 127, "command not found"),
        ("./absent", 127, "No such file"),
        ("./plain", 126, "Permission denied"),
        ("./folder", 126, "Permission denied"),
    ],
)
def test_a_command_that_cannot_start(tmp_path, command, status, complaint):
    (tmp_path / "plain").write_text("echo ran\n")
    (tmp_path / "folder").mkdir()
    done = run_to_end(command, cwd=tmp_path, env={"PATH": str(Path(sys.executable).parent)})
    assert (done.returncode, done.stdout) == (status, "")
    assert f"{command}: {complaint}" in done.stderr


@pytest.mark.parametrize("module", ["serve", "engine", "engine.serve", "spread.serve"])
@pytest.mark.parametrize("on_child", [signal.SIG_DFL, signal.SIG_IGN])
def test_a_python_module_is_a_command(tmp_path, module, on_child):
    for name in ("serve.py", "engine/__main__.py", "engine/serve.py", "spread/serve.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("import sys; print(sys.argv[1:]); sys.exit(4)")
    (tmp_path / "engine/__init__.py").touch()
    done = run_to_end(
        module,
        "--port=1",
        cwd=tmp_path,
        env={"PATH": str(Path(sys.executable).parent)},
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, on_child),
    )
    assert (done.returncode, done.stdout) == (4, "['--port=1']\n")


@pytest.mark.sanitized
def test_the_streams_are_the_workloads_own(launch):
    run = launch(*shell("cat; printf 'no newline' >&2"))
    run.send("in")
    run.finish()
    assert run.stdout == "in\n"
    assert run.stderr.endswith("\nno newline")


@pytest.mark.parametrize("closed", [(), (0,), (1,), (2,), (0, 1, 2)])
def test_it_gets_our_descriptors_and_no_others(launch, tmp_path, closed):
    source = f"""
import os
fds = [fd for fd in range(64) if os.path.exists(f"/proc/self/fd/{{fd}}")]
with open({str(tmp_path / "fds")!r}, "w") as file:
    file.write(str(fds))
"""
    saved = launch(*python(source), preexec_fn=lambda: [os.close(fd) for fd in closed]).finish()
    assert (tmp_path / "fds").read_text() == str([fd for fd in range(3) if fd not in closed])
    assert saved["run"]["finished"]


def test_a_pipe_that_it_closes_ends_for_its_reader(launch):
    reader, writer = os.pipe()
    source = f"import os; os.write({writer}, b'x'); os.close({writer}); os.close(1); os.read(0, 1)"
    run = launch(*python(source), stdout=subprocess.PIPE, pass_fds=[writer])
    os.close(writer)
    with open(reader, "rb") as pipe:
        done = subprocess.run(["cat"], stdin=pipe, capture_output=True, timeout=20)
    assert done.stdout == b"x"
    assert subprocess.run(["cat"], stdin=run.process.stdout, timeout=20).returncode == 0
    assert run.process.poll() is None
    run.finish()


def test_a_pipeline_ends():
    done = run_to_end("echo", "hello", before=(*shell('"$@" 2>&1 | cat'), "sh"))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "hello")


def test_a_stderr_that_nobody_reads_does_not_stop_it(launch):
    reader, writer = os.pipe()
    os.close(reader)
    run = launch("echo", "ran", stderr=writer)
    os.close(writer)
    run.finish()
    assert run.stdout == "ran\n"


def test_it_inherits_blocked_and_ignored_signals():
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    command = ("grep", "-E", "Sig(Blk|Ign|Pnd)|ShdPnd", "/proc/self/status")
    direct = subprocess.run(command, preexec_fn=prepare, capture_output=True, text=True)
    done = run_to_end(*command, preexec_fn=prepare)
    assert (done.returncode, done.stdout) == (0, direct.stdout)


def environment_under(**arguments):
    words = run_to_end("env", "-0", **arguments).stdout.split("\0")[:-1]
    return dict(word.split("=", 1) for word in words)


def test_the_environment_gains_only_what_injection_needs():
    seen = environment_under()
    assert seen.pop("CUDA_INJECTION64_PATH") == str(BUILD.resolve() / LIBRARY)
    assert seen.pop("GRAPHSIGNAL_CHANNEL")
    assert seen == {**os.environ, "GRAPHSIGNAL_LISTEN_PORT": "0"}


def test_another_tools_injection_is_kept_and_reported(launch):
    run = launch("printenv", "CUDA_INJECTION64_PATH", env={"CUDA_INJECTION64_PATH": "/other.so"})
    saved = run.finish()
    assert run.stdout == "/other.so\n"
    assert "already names another tool (/other.so)" in run.stderr
    assert any("already names another tool" in message for message in saved.messages())


def test_a_run_inside_a_run_gets_its_own_channel():
    show = "printenv GRAPHSIGNAL_CHANNEL"
    done = run_to_end(*shell(f'{show}; "$0" {show}'), BUILD / "bin/graphsignal-run")
    assert len(set(done.stdout.split())) == 2


def test_a_copied_tree_uses_its_own_library(tmp_path):
    tree = tmp_path.resolve() / "a copy"
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, tree / folder, symlinks=True)
    link = tmp_path / "graphsignal-run"
    link.symlink_to(tree / "bin/graphsignal-run")
    assert environment_under(program=link)["CUDA_INJECTION64_PATH"] == str(tree / LIBRARY)

    (tree / LIBRARY).unlink()
    done = run_to_end(*IDLE, program=link, input="still runs")
    assert (done.returncode, done.stdout) == (0, "still runs")
    assert "Keep bin/ and lib/ together" in done.stderr
