"""Each signal reaches the workload once, however it is sent."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, wait_for
from launching import SIGNAL_PRINTER, children, python, run_to_end, shell, witness_of, workload_of

NAMES = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGTERM", "SIGWINCH", "SIGALRM"]


def start_printer(launch, prelude=""):
    run = launch(*python(prelude + SIGNAL_PRINTER))
    run.await_output("ready")
    run.get("/health")
    return run


def received(run):
    """The launcher takes the highest signal last, so any duplicate arrives before this one."""
    run.process.send_signal(signal.SIGRTMAX)
    run.finish()
    return [line.removeprefix("got ") for line in run.stdout.splitlines()[1:]]


def send_each(run, send):
    for name in NAMES:
        send(run.process.pid, signal.Signals[name])
        run.await_output(name)


@pytest.mark.sanitized
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(launch, send):
    run = start_printer(launch)
    send_each(run, send)
    assert received(run) == NAMES


def test_a_workload_that_left_the_group_still_gets_the_groups_signals(launch):
    run = start_printer(launch, "import os; os.setsid()")
    send_each(run, os.killpg)
    assert received(run) == NAMES


def test_a_signal_to_every_process_arrives_once_and_spares_the_sidecar(launch):
    """As systemd and Slurm stop a job."""
    run = start_printer(launch)
    for pid in [*children(run.process.pid), run.process.pid]:
        os.kill(pid, signal.SIGTERM)
    assert received(run) == ["SIGTERM"]
    assert run.saved().losses() == {}


def test_the_witness_takes_the_title_that_the_workload_has_after_an_exec(launch):
    """So that `pkill -f` hits both or neither."""
    run = launch("sh", "-c", "exec cat -u")
    title = Path(f"/proc/{witness_of(run.process.pid)}/cmdline")
    wait_for(lambda: title.read_bytes().rstrip(b"\0") == b"witness-of cat -u")
    run.finish()


def test_a_repeated_signal_arrives_each_time(launch):
    run = start_printer(launch)
    for count in range(1, 4):
        run.process.terminate()
        wait_for(lambda count=count: run.stdout.count("SIGTERM") == count)
    assert received(run) == ["SIGTERM"] * 3


def test_two_quick_signals_to_the_group_are_not_three(launch):
    run = start_printer(launch)
    launcher = run.process.pid
    witness = witness_of(launcher)
    # Held back, as on a busy machine, the witness sees the two as one.
    os.kill(witness, signal.SIGSTOP)
    for count in (1, 2):
        os.killpg(launcher, signal.SIGTERM)
        wait_for(lambda count=count: run.stdout.count("SIGTERM") >= count)
    os.kill(witness, signal.SIGCONT)
    assert received(run) == ["SIGTERM"] * 2


def test_signals_are_forwarded_without_the_witness(launch):
    run = start_printer(launch)
    os.kill(witness_of(run.process.pid), signal.SIGKILL)
    send_each(run, os.kill)
    assert received(run) == NAMES


def test_a_server_drains_while_its_workers_live(launch):
    server = """
import signal, subprocess, sys
worker = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("ready")
signal.sigwait([signal.SIGTERM])
print("draining")
sys.stdin.readline()
print(worker.communicate(b"last request")[0].decode(), worker.returncode)
"""
    run = launch(*python(server))
    run.await_output("ready")
    run.process.terminate()
    run.await_output("draining")
    assert workload_of(run) in children(run.process.pid)
    run.finish()
    assert run.stdout.splitlines()[-1] == "last request 0"


def test_under_nohup_a_hangup_ends_nothing():
    script = "(kill -HUP $PPID); kill -HUP 0; sleep 0.2; echo on"
    done = run_to_end(*shell(script), before=["nohup"])
    assert (done.returncode, done.stdout) == (0, "on\n")


# Runs its arguments as a job of their own, and says whether they sent it SIGUSR1.
PARENT = """
import signal, subprocess, sys
signal.signal(signal.SIGUSR1, lambda *_: print("parent got it"))
sys.exit(subprocess.call(sys.argv[1:], start_new_session=True))
"""


@pytest.mark.parametrize("then", ["", "sleep 0.2"])
def test_a_signal_to_its_parent_goes_to_ours(then):
    """As a server says that it is ready. Sent back, it would kill the server."""
    done = run_to_end(*shell(f"kill -USR1 $PPID; {then}"), before=python(PARENT))
    assert (done.returncode, done.stdout) == (0, "parent got it\n")


def test_a_signal_to_its_group_arrives_once_and_spares_our_parent_from_the_first_moment():
    script = "trap 'echo got it' USR1; kill -USR1 0; sleep 0.05"
    for _ in range(20):
        done = run_to_end(*shell(script), before=python(PARENT))
        assert (done.returncode, done.stdout) == (0, "got it\n")


def test_a_signal_to_its_group_spares_our_parent_while_the_witness_awaits_another():
    script = "trap '' USR1; (kill -USR1 $PPID); sleep 0.003; kill -USR1 0; sleep 0.05"
    for _ in range(10):
        done = run_to_end(*shell(script), before=python(PARENT))
        assert (done.returncode, done.stdout) == (0, "")


def test_without_the_witness_its_own_signals_go_no_further():
    script = "echo $PPID; read go; trap 'echo got it' USR1; kill -USR1 0; sleep 0.2"
    words = [*python(PARENT), BUILD / "bin/graphsignal-run", "--listen-port=0", *shell(script)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        os.kill(witness_of(int(parent.stdout.readline())), signal.SIGKILL)
        assert parent.communicate(timeout=20)[0] == b"got it\n"
        assert parent.returncode == 0
