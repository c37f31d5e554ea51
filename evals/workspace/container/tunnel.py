"""Many connections travel over one pair of streams, which any engine can carry.

The same code serves both ends. Inside a container it runs by itself, so it imports nothing of ours.
"""

import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import IO

READY = b"ready\n"
CHUNK_BYTES = 1 << 16
# A frame has its kind, its connection's number, and the length of the data that follows.
_HEADER = struct.Struct("!BII")
_OPEN, _DATA, _CLOSE = range(3)


class Tunnel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._writing = threading.Lock()
        self._connections: dict[int, socket.socket] = {}

    def accept_all(self, listener: socket.socket) -> None:
        for number in count():
            connection, _ = listener.accept()
            self._write(_OPEN, number)
            self._carry(number, connection)

    def receive_all(self, connect: Callable[[], socket.socket] | None = None) -> None:
        """Deliver frames until the other end is gone. `connect` serves what that end opens."""
        while len(header := self._incoming.read(_HEADER.size)) == _HEADER.size:
            kind, number, length = _HEADER.unpack(header)
            data = self._incoming.read(min(length, CHUNK_BYTES))
            # Either side may have closed the connection meanwhile.
            with suppress(KeyError, OSError):
                if kind == _OPEN and connect:
                    self._carry(number, connect())
                elif kind == _DATA:
                    self._connections[number].sendall(data)
                else:
                    self._connections[number].shutdown(socket.SHUT_RDWR)

    def _carry(self, number: int, connection: socket.socket) -> None:
        self._connections[number] = connection
        threading.Thread(target=self._send_all, args=(number, connection), daemon=True).start()

    def _send_all(self, number: int, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError):
            with suppress(ConnectionResetError):
                while data := connection.recv(CHUNK_BYTES):
                    self._write(_DATA, number, data)
            self._write(_CLOSE, number)
        self._connections.pop(number, None)

    def _write(self, kind: int, number: int, data: bytes = b"") -> None:
        with self._writing:
            self._outgoing.write(_HEADER.pack(kind, number, len(data)) + data)
            self._outgoing.flush()


def serve(port: int) -> None:
    listener = socket.create_server(("127.0.0.1", port))
    sys.stdout.buffer.write(READY)
    sys.stdout.buffer.flush()
    tunnel = Tunnel(sys.stdin.buffer, sys.stdout.buffer)
    threading.Thread(target=tunnel.accept_all, args=(listener,), daemon=True).start()
    tunnel.receive_all()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
