"""Waitress serves the application, with two changes to how it takes requests."""

from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.task import ThreadedTaskDispatcher

from evals.formats.limits import MAX_UNPACKED_BYTES

THREADS = 6
# A client hears no answer until it has sent its whole body, so one that is too large is read and
# thrown away. Beyond this size, the connection is closed instead.
LARGEST_BODY_READ = 50 * MAX_UNPACKED_BYTES
_BEHIND_A_PROXY = {
    "trusted_proxy": "*",
    "trusted_proxy_headers": "x-forwarded-proto x-forwarded-for",
}


def listen(host: str, port: int) -> Any:
    options: dict[str, Any] = _BEHIND_A_PROXY if settings.USES_TLS else {}
    sockets: dict[int, Any] = {}
    server = create_server(
        get_wsgi_application(),
        map=sockets,
        _dispatcher=_Dispatcher(),
        host=host,
        port=port,
        max_request_body_size=LARGEST_BODY_READ,
        **options,
    )
    for each in sockets.values():
        if isinstance(each, BaseWSGIServer):
            each.channel_class = _Channel
    return server


class _Dispatcher(ThreadedTaskDispatcher):
    """The health check has its own thread, as the others may all be waiting for the database."""

    def __init__(self) -> None:
        super().__init__()
        self.set_thread_count(THREADS)
        self._health_path = reverse("health")
        self._for_health = ThreadedTaskDispatcher()
        self._for_health.set_thread_count(1)

    def add_task(self, task: Any) -> None:
        if getattr(task.requests[0], "path", "") == self._health_path:
            self._for_health.add_task(task)
        else:
            super().add_task(task)


class _CappedBody(OverflowableBuffer):
    """The buffer counts every byte, and keeps none once there are too many."""

    _received = 0

    def append(self, s: Any) -> None:
        self._received += len(s)
        if self._received <= MAX_UNPACKED_BYTES:
            super().append(s)

    def __len__(self) -> int:
        return self._received


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _CappedBody(self.adj.inbuf_overflow)


class _Channel(HTTPChannel):
    parser_class = _Parser
