"""The time limit covers a whole exchange, so that a reply which dribbles in still times out.

The HTTP library limits only each wait for the next bytes. Here every such wait is cut to the time
that its request has left.
"""

import ssl
import time
from contextvars import ContextVar
from typing import Any, TypeVar

import httpcore2
import httpx2

Client = TypeVar("Client", bound=httpx2.Client)

_deadline: ContextVar[float] = ContextVar("deadline")


def with_deadline(client: Client, seconds: float) -> Client:
    client.event_hooks["request"].append(lambda _: renew(seconds))
    # A client makes its own transports, one for each proxy, and takes no backend to give them.
    for transport in (client._transport, *client._mounts.values()):
        if isinstance(transport, httpx2.HTTPTransport):
            transport._pool._network_backend = _Backend()
    return client


def renew(seconds: float) -> None:
    _deadline.set(time.monotonic() + seconds)


class _Backend(httpcore2.SyncBackend):
    def connect_tcp(self, *arguments: Any, **options: Any) -> httpcore2.NetworkStream:
        return _Stream(super().connect_tcp(*arguments, **options))


class _Stream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _seconds_left(httpcore2.ReadTimeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _seconds_left(httpcore2.WriteTimeout))

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore2.NetworkStream:
        seconds = _seconds_left(httpcore2.ConnectTimeout)
        return _Stream(self._stream.start_tls(ssl_context, server_hostname, seconds))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


def _seconds_left(timed_out: type[httpcore2.TimeoutException]) -> float:
    seconds = _deadline.get() - time.monotonic()
    if seconds <= 0:
        raise timed_out("The deadline has passed.")
    return seconds
