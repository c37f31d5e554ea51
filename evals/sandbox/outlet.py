"""A sandbox has no network. Its one way out is a loopback port that this process answers.

A launcher inside opens the port, hands it out over an inherited socket, and becomes the program.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from evals.sandbox.interface import Hosting

_LAUNCHER = """
import os, signal, socket, sys
_, descriptor, port, *words = sys.argv
with socket.socket(fileno=int(descriptor)) as outside:
    with socket.create_server(("127.0.0.1", int(port))) as listener:
        socket.send_fds(outside, [b"."], [listener.fileno()])
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execv(words[0], words)
"""
SECONDS_BETWEEN_LOOKS = 0.5


class Outlet(NamedTuple):
    # The program's own words follow these.
    launcher: list[str]
    # The launcher must inherit this.
    descriptor: int


@contextmanager
def outlet(hosting: Hosting) -> Iterator[Outlet]:
    outside, inside = socket.socketpair()
    closed = threading.Event()
    threading.Thread(target=_accept, args=(outside, hosting, closed), daemon=True).start()
    try:
        arguments = [str(inside.fileno()), str(hosting.port)]
        yield Outlet(["python3", "-I", "-S", "-c", _LAUNCHER, *arguments], inside.fileno())
    finally:
        inside.close()
        closed.set()


def _accept(outside: socket.socket, hosting: Hosting, closed: threading.Event) -> None:
    with outside:
        _, descriptors, _, _ = socket.recv_fds(outside, 1, 1)
    for descriptor in descriptors:
        with socket.socket(fileno=descriptor) as listener:
            listener.set_inheritable(False)
            listener.settimeout(SECONDS_BETWEEN_LOOKS)
            while not closed.is_set():
                with suppress(TimeoutError, ConnectionError):
                    hosting.on_connection(listener.accept()[0])
