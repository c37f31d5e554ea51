"""The HTTP client under every SDK. It takes its proxies and certificates from the environment.

The HTTP library limits only each wait for the next bytes, so a reply that dribbles in would never
time out. This client cuts every such wait to the time that its request has left.
"""

import ssl
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

import httpcore2
import httpx2

from evals.providers.errors import FatalError
from evals.providers.provider import Connection

Client = TypeVar("Client", bound=httpx2.Client)

_deadline: ContextVar[float] = ContextVar("deadline")


def http_client(make: Callable[[], Client], connection: Connection) -> Client:
    # The errors are not quoted, because a proxy's address may hold a password.
    try:
        client = make()
    except OSError:
        raise FatalError(
            "The certificates could not be loaded. SSL_CERT_FILE must name a file in PEM format."
        ) from None
    except (ValueError, httpx2.InvalidURL):
        raise FatalError(
            "The proxy settings could not be read. HTTPS_PROXY, HTTP_PROXY and ALL_PROXY take an "
            "http://, https://, socks5:// or socks5h:// address, and NO_PROXY takes hosts with "
            "commas between them."
        ) from None
    client.event_hooks["request"].append(lambda _: renew_deadline(connection.timeout_seconds))
    # A client makes its own transports, one for each proxy, and takes no backend to give them.
    for transport in (client._transport, *client._mounts.values()):
        if isinstance(transport, httpx2.HTTPTransport):
            assert hasattr(transport._pool, "_network_backend"), "httpcore2 has renamed it"
            transport._pool._network_backend = _Backend()
    return client


def renew_deadline(seconds: float) -> None:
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
