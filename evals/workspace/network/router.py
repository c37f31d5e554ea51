"""A sandbox has one port, and a connection's first bytes say whom it is for."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

MOST_CONNECTIONS = 256
SECONDS_BETWEEN_LOOKS = 0.5
# A line that begins so names a channel, on which one of our own scripts talks to the worker.
CHANNEL = "CHANNEL "
LONGEST_CHANNEL_LINE = 100

# A taker is handed a connection, and must close it.
Taker = Callable[[socket.socket], None]


class Router:
    def __init__(
        self,
        *,
        proxy: Taker | None = None,
        gateway: Taker = socket.socket.close,
        channels: Mapping[str, Taker] | None = None,
    ) -> None:
        self._proxy = proxy or gateway
        self._gateway = gateway
        self._channels = channels or {}
        self._places = threading.Semaphore(MOST_CONNECTIONS)

    def take(self, connection: socket.socket) -> None:
        if self._places.acquire(blocking=False):
            threading.Thread(target=self._serve, args=(connection,), daemon=True).start()
        else:
            connection.close()

    def _serve(self, connection: socket.socket) -> None:
        try:
            self._taker_of(connection)(connection)
        finally:
            self._places.release()

    def _taker_of(self, connection: socket.socket) -> Taker:
        with suppress(OSError):
            start = connection.recv(len(b"OPTIONS /"), socket.MSG_PEEK | socket.MSG_WAITALL)
            if not start.startswith(CHANNEL.encode()):
                asks_for_a_path = start.partition(b" ")[2].startswith(b"/")
                return self._gateway if asks_for_a_path else self._proxy
            # Without a buffer, all that follows the line stays for its channel.
            with connection.makefile("rb", buffering=0) as stream:
                line = stream.readline(LONGEST_CHANNEL_LINE).decode(errors="replace")
            return self._channels.get(line.removeprefix(CHANNEL).strip(), socket.socket.close)
        return socket.socket.close


def accept_until(closed: threading.Event, listener: socket.socket, take: Taker) -> None:
    with listener:
        listener.settimeout(SECONDS_BETWEEN_LOOKS)
        while not closed.is_set():
            with suppress(TimeoutError, ConnectionError):
                take(listener.accept()[0])


@contextmanager
def listening(router: Router) -> Iterator[int]:
    """Serve a program of this machine's own, and give the port."""
    listener, closed = socket.create_server(("127.0.0.1", 0)), threading.Event()
    threading.Thread(target=accept_until, args=(closed, listener, router.take), daemon=True).start()
    try:
        yield listener.getsockname()[1]
    finally:
        closed.set()
