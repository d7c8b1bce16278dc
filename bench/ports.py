"""Ports below those that the kernel hands out, so that one stays free until its server starts."""

import contextlib
import itertools
import random
import socket
from collections.abc import Iterable

PORTS = range(29000, 32000)
unused = itertools.cycle(random.sample(PORTS, len(PORTS)))


def first_free(candidates: Iterable[int]) -> int:
    for port in candidates:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no free port was found")


def free_port() -> int:
    return first_free(itertools.islice(unused, len(PORTS)))
