"""Too many at the sidecar's two sockets, or too few descriptors: the totals stay true."""

import contextlib
import json
import os
import random
import resource
import signal
import socket
from http.client import HTTPResponse
from pathlib import Path

import pytest

from fake_cuda import printed_pids, step
from harness import Signals, peak_mib, says, wait_for
from launching import limit_sidecar, sidecar_of, sidecar_stopped

pytest_plugins = ["fake_cuda"]

CROWD = 1000
FEW_DESCRIPTORS = 64
REQUEST = b"GET /signals HTTP/1.1\r\nHost: localhost\r\n\r\n"
# Its /signals has 6 MB, more than the kernel's buffers hold.
LARGE_DOCUMENT = "kernel k distinct=400 length=16000 ; flush"


@pytest.fixture
def sockets():
    """Closes those that it is given when the test ends."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * CROWD), hard))
    with contextlib.ExitStack() as stack:
        yield stack.enter_context
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def http_clients(run, sockets, count, first_bytes):
    address = ("127.0.0.1", run.port)
    clients = []
    for _ in range(count):
        clients.append(sockets(socket.create_connection(address, timeout=30)))
        clients[-1].sendall(first_bytes)
    return clients


def stranger_at(run):
    """A connection to this run's own socket, from a process that lacks its key."""
    step(run, "pid")
    variables = Path(f"/proc/{printed_pids(run)[0]}/environ").read_bytes()
    name = variables.partition(b"GRAPHSIGNAL_CHANNEL=")[2].partition(b":")[0]

    def connect():
        stranger = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        stranger.settimeout(20)
        stranger.connect(b"\0" + name)
        return stranger

    return connect


def descriptors_of_sidecar(run):
    return len(os.listdir(f"/proc/{sidecar_of(run.process.pid)}/fd"))


def peak_of_sidecar(run):
    return peak_mib(sidecar_of(run.process.pid))


def assert_counts_a_worker(run):
    run.send("spawn 1 { kernel worker count=3 }")
    run.signals_when(lambda s: s.kernels().get("worker") == 3)
    run.send("print end ; exit 5")
    assert run.finish(5).losses() == {}
    assert run.stdout.endswith("end\n")


@pytest.mark.sanitized
def test_a_thousand_clients_at_once_are_all_answered(cuda, sockets):
    run = cuda("kernel add")
    run.signals_when(lambda s: s.kernels())
    with sidecar_stopped(run):
        clients = http_clients(run, sockets, CROWD, REQUEST)
    for client in clients:
        with client, HTTPResponse(client) as reply:
            reply.begin()
            assert Signals(json.load(reply)).kernels() == {"add": 1}
    assert_counts_a_worker(run)


def test_a_thousand_clients_that_never_finish_asking(cuda, sockets):
    run = cuda()
    run.signals()
    before = peak_of_sidecar(run)
    http_clients(run, sockets, CROWD, b"GET /signals HTTP/1.1\r\nX: " + b"x" * 16000)
    run.signals()
    assert descriptors_of_sidecar(run) < 300
    assert peak_of_sidecar(run) - before < 12
    assert_counts_a_worker(run)


def test_clients_that_never_read_are_refused_until_they_leave(cuda, sockets):
    run = cuda()
    step(run, LARGE_DOCUMENT)
    run.signals()
    before = peak_of_sidecar(run)
    clients = http_clients(run, sockets, 100, REQUEST)
    assert {client.recv(12) for client in clients} == {b"HTTP/1.1 200", b"HTTP/1.1 503"}
    assert peak_of_sidecar(run) - before < 64 + 32
    for client in clients:
        client.close()
    wait_for(lambda: descriptors_of_sidecar(run) < 30)
    assert_counts_a_worker(run)


@pytest.mark.sanitized
@pytest.mark.parametrize(
    "start",
    [REQUEST * 3, b"POST /health HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"],
    ids=["behind-a-reply", "in-a-chunk-size"],
)
def test_a_client_that_never_stops_sending_is_cut_off(cuda, sockets, start):
    run = cuda()
    step(run, LARGE_DOCUMENT)
    (client,) = http_clients(run, sockets, 1, start)
    with pytest.raises(ConnectionError):
        for _ in range(64):
            client.sendall(b"0" * (1 << 20))
    assert_counts_a_worker(run)


def test_clients_leave_descriptors_for_processes_and_the_saved_run(cuda, sockets):
    run = cuda()
    limit_sidecar(run, resource.RLIMIT_NOFILE, FEW_DESCRIPTORS)
    http_clients(run, sockets, FEW_DESCRIPTORS, b"GET /sig")
    step(run, "kernel add")
    assert descriptors_of_sidecar(run) < FEW_DESCRIPTORS - 8
    assert_counts_a_worker(run)


@pytest.mark.sanitized
def test_out_of_descriptors_processes_wait_and_nothing_is_lost(cuda):
    run = cuda()
    limit_sidecar(run, resource.RLIMIT_NOFILE, FEW_DESCRIPTORS)
    run.send("spawn 24 { kernel add count=5 ; pid ; sleep 600000 }")
    wait_for(lambda: len(printed_pids(run)) == 24)
    run.signals_when(says("out of descriptors"))
    limit_sidecar(run, resource.RLIMIT_NOFILE, 2 * FEW_DESCRIPTORS)
    signals = run.signals_when(lambda s: s.kernels() == {"add": 24 * 5})
    assert signals.losses() == {}
    assert not says("out of descriptors")(signals)


def test_out_of_descriptors_those_that_ended_are_all_counted_at_the_end(cuda):
    run = cuda()
    limit_sidecar(run, resource.RLIMIT_NOFILE, FEW_DESCRIPTORS)
    with sidecar_stopped(run):
        run.send("repeat 25 { spawn 4 { kernel add } } ; exit 5")
        saved = run.finish(5)
    assert (saved.kernels(), saved.losses()) == ({"add": 100}, {})


def test_out_of_descriptors_those_that_still_wait_at_the_end_count_as_lost(cuda):
    run = cuda()
    limit_sidecar(run, resource.RLIMIT_NOFILE, FEW_DESCRIPTORS)
    run.send("background { spawn 30 { kernel add ; flush ; pid ; sleep 600000 } }")
    wait_for(lambda: len(printed_pids(run)) == 30)
    try:
        saved = run.finish()
    finally:
        os.killpg(run.process.pid, signal.SIGKILL)
    seen = saved.kernels()["add"]
    assert saved.losses() == {"no_ledger": 30 - seen, "unflushed": seen}
    assert says("ulimit -Hn")(saved)


@pytest.mark.sanitized
def test_strangers_are_told_nothing_and_change_nothing(cuda, tmp_path):
    run = cuda()
    connect = stranger_at(run)
    noise = random.Random(1)
    with (tmp_path / "file").open("w") as file:
        # One of the sizes is that of a greeting. Zeros make no request, which this user could.
        for message in [noise.randbytes(100_000), *(bytes(size) for size in range(1, 100))]:
            with connect() as stranger:
                socket.send_fds(stranger, [message], [file.fileno()] * 3)
                assert stranger.recv(4096) == b""
    assert descriptors_of_sidecar(run) < 30
    assert_counts_a_worker(run)


@pytest.mark.parametrize("descriptors", [FEW_DESCRIPTORS, 1024])
def test_silent_strangers_keep_no_process_out(cuda, sockets, descriptors):
    run = cuda()
    limit_sidecar(run, resource.RLIMIT_NOFILE, descriptors)
    connect = stranger_at(run)
    for _ in range(CROWD):
        sockets(connect())
    run.signals()
    assert descriptors_of_sidecar(run) < 160
    assert_counts_a_worker(run)
