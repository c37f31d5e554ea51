"""A sandbox has no network. Its one way out is a loopback port that this process answers.

A launcher inside opens the port, hands it out over an inherited socket, and becomes the program.
"""

import shutil
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from evals.workspace.interface import Outlet
from evals.workspace.network.router import accept_until

_LAUNCHER = """
import os, signal, socket, sys
_, descriptor, port, *words = sys.argv
with socket.socket(fileno=int(descriptor)) as outside:
    with socket.create_server(("127.0.0.1", int(port))) as listener:
        socket.send_fds(outside, [b"."], [listener.fileno()])
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
os.execvp(words[0], words)
"""
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class Opening(NamedTuple):
    # The program's own words follow these.
    launcher: list[str]
    # The launcher must inherit this.
    descriptor: int


@contextmanager
def opened(outlet: Outlet) -> Iterator[Opening]:
    outside, inside = socket.socketpair()
    closed = threading.Event()
    threading.Thread(target=_accept, args=(outside, outlet, closed), daemon=True).start()
    try:
        arguments = [str(inside.fileno()), str(outlet.port)]
        python = shutil.which("python3", path=SYSTEM_PATH) or "python3"
        yield Opening([python, "-I", "-S", "-c", _LAUNCHER, *arguments], inside.fileno())
    finally:
        inside.close()
        closed.set()


def _accept(outside: socket.socket, outlet: Outlet, closed: threading.Event) -> None:
    with outside:
        _, descriptors, _, _ = socket.recv_fds(outside, 1, 1)
    for descriptor in descriptors:
        listener = socket.socket(fileno=descriptor)
        listener.set_inheritable(False)
        accept_until(closed, listener, outlet.on_connection)
