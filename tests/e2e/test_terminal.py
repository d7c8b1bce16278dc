"""The workload keeps its terminal and job control."""

import contextlib
import fcntl
import os
import select
import shlex
import signal
import struct
import subprocess
import termios

import pytest

from harness import BUILD, wait_for
from launching import (
    SIGNAL_PRINTER,
    children,
    is_gone,
    is_stopped,
    python,
    shell,
    sidecar_of,
    witness_of,
)

LAUNCHER = (str(BUILD / "bin/graphsignal-run"), "--listen-port=0")
CTRL_C, CTRL_D, CTRL_Z, CTRL_BACKSLASH = "\x03", "\x04", "\x1a", "\x1c"


class Terminal:
    """A pseudo-terminal, whose session the command leads."""

    def __init__(self, command):
        self.master, slave = os.openpty()
        self.shown = ""
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={**os.environ, "TERM": "dumb", "HISTFILE": ""},
            start_new_session=True,
            preexec_fn=self._take_control,
        )
        os.close(slave)

    @staticmethod
    def _take_control():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        # The tests may themselves run in the background, with these ignored.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN):
            signal.signal(number, signal.SIG_DFL)

    def type(self, text):
        os.write(self.master, text.encode())

    def read(self):
        with contextlib.suppress(OSError):  # EIO, once nobody has the other end.
            while select.select([self.master], [], [], 0)[0]:
                self.shown += os.read(self.master, 4096).decode(errors="replace")
        return self.shown

    def expect(self, text):
        wait_for(lambda: text in self.read(), what=repr(text))

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def close(self):
        if self.process.poll() is None:
            for pid in [*children(self.process.pid), self.process.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)
            self.process.wait()
        self.hang_up()


@pytest.fixture
def terminal():
    with contextlib.ExitStack() as stack:
        yield lambda *command: stack.enter_context(contextlib.closing(Terminal(command)))


def test_it_reads_and_writes_the_terminal_itself(terminal):
    script = "test -t 0 -a -t 1 -a -t 2 && printf 'name? ' && read name </dev/tty && echo hi $name"
    screen = terminal(*LAUNCHER, *shell(script))
    screen.expect("name? ")
    screen.type("you\n")
    screen.expect("hi you")
    assert screen.process.wait(20) == 0


def test_keys_and_resizing_signal_it_once(terminal):
    screen = terminal(*LAUNCHER, *python(SIGNAL_PRINTER))
    screen.expect("ready")
    sidecar_of(screen.process.pid)
    screen.type(CTRL_C)
    screen.expect("got SIGINT")
    screen.type(CTRL_BACKSLASH)
    screen.expect("got SIGQUIT")
    fcntl.ioctl(screen.master, termios.TIOCSWINSZ, struct.pack("4H", 50, 132, 0, 0))
    screen.expect("got SIGWINCH")
    screen.process.send_signal(signal.SIGRTMAX)
    assert screen.process.wait(20) == 0
    assert screen.read().count("got ") == 3


def test_ctrl_c_twice_is_not_three_times(terminal):
    """The witness sees the two as one when it has not run in between, as on a busy machine."""
    screen = terminal(*LAUNCHER, *python(SIGNAL_PRINTER))
    screen.expect("ready")
    sidecar_of(screen.process.pid)
    witness = witness_of(screen.process.pid)
    os.kill(witness, signal.SIGSTOP)
    for count in (1, 2):
        screen.type(CTRL_C)
        wait_for(lambda count=count: screen.read().count("got SIGINT") >= count)
    os.kill(witness, signal.SIGCONT)
    screen.process.send_signal(signal.SIGRTMAX)
    assert screen.process.wait(20) == 0
    assert screen.read().count("got SIGINT") == 2


@pytest.mark.parametrize("without_witness", [False, True])
def test_a_hangup_reaches_it_though_only_the_session_leader_is_told(terminal, without_witness):
    screen = terminal(*LAUNCHER, "sleep", "60")
    sidecar_of(screen.process.pid)
    if without_witness:
        os.kill(witness_of(screen.process.pid), signal.SIGKILL)
    screen.hang_up()
    assert screen.process.wait(20) == -signal.SIGHUP


def start_job(terminal, ending=""):
    screen = terminal("bash", "--norc", "--noprofile", "-ib")
    screen.type(shlex.join([*LAUNCHER, "sed", "-u", "s/ping/pong/"]) + ending + "\n")
    screen.expect("listening on")
    (launcher,) = children(screen.process.pid)
    return screen, launcher


def resume_and_end(screen, launcher):
    screen.type("fg; echo status $?\n")
    wait_for(lambda: not is_stopped(launcher))
    screen.type("ping 2\n")
    screen.expect("pong 2")
    screen.type(CTRL_D)
    screen.expect("status 0")
    assert is_gone(launcher)


def test_ctrl_z_and_fg(terminal):
    screen, launcher = start_job(terminal)
    sidecar = sidecar_of(launcher)
    screen.type("ping 1\n")
    screen.expect("pong 1")
    screen.type(CTRL_Z)
    screen.expect("Stopped")
    assert not is_stopped(sidecar)
    resume_and_end(screen, launcher)


def test_a_background_job_stops_on_reading_until_fg(terminal):
    screen, launcher = start_job(terminal, " &")
    screen.expect("Stopped")
    resume_and_end(screen, launcher)
