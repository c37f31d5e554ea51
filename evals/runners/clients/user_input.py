"""A client that converses reads its input from a channel, since a sandbox's own is only a file."""

import socket
import threading
from contextlib import suppress
from queue import SimpleQueue


class UserInput:
    def __init__(self) -> None:
        self._pending: SimpleQueue[bytes | None] = SimpleQueue()
        self._taken = threading.Lock()

    def send(self, data: bytes) -> None:
        self._pending.put(data)

    def close(self) -> None:
        self._pending.put(None)

    def serve(self, connection: socket.socket) -> None:
        """The client connects before any command can, and no later connection is served."""
        with connection, suppress(OSError):
            if self._taken.acquire(blocking=False):
                for data in iter(self._pending.get, None):
                    connection.sendall(data)
