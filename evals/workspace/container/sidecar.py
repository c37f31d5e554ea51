"""A program shares its loopback with a second container, which relays its one port.

So the program's image needs nothing for it, and no socket has to cross into a virtual machine.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from evals.formats.limits import MB
from evals.workspace import limits
from evals.workspace.container import images, options, tunnel
from evals.workspace.container.engine import the_engine
from evals.workspace.container.names import new_name
from evals.workspace.interface import Outlet
from evals.workspace.processes import end_of

MEMORY_BYTES = 256 * MB
_NOBODY = "65534:65534"


@contextmanager
def sidecar(outlet: Outlet) -> Iterator[str]:
    """Give the network for the program's own container."""
    engine, name = the_engine(), new_name()
    arguments = [
        *options.confined(name, options.NO_NETWORK, MEMORY_BYTES, limits.PROCESSES),
        *(*options.UNCHANGING, f"--user={_NOBODY}", "--entrypoint=python3", images.default_image()),
        *("-I", "-S", "-c", Path(tunnel.__file__).read_text(), str(outlet.port)),
    ]
    with TemporaryFile() as errors:
        process = engine.attached(arguments, errors)
        assert process.stdin and process.stdout
        try:
            if process.stdout.readline() != tunnel.READY:
                raise engine.failure(end_of(errors))
            receive = tunnel.Tunnel(process.stdout, process.stdin).receive_all
            threading.Thread(target=receive, args=[partial(_connect, outlet)], daemon=True).start()
            yield f"container:{name}"
        finally:
            engine.remove(name)
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()


def _connect(outlet: Outlet) -> socket.socket:
    ours, theirs = socket.socketpair()
    # The taker may wait for a free place, and the other connections must go on meanwhile.
    threading.Thread(target=outlet.on_connection, args=[theirs], daemon=True).start()
    return ours
