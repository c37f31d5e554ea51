"""The gateway speaks HTTP to the sandbox, and queues each model call for its step.

The step makes the calls one after another, so that concurrency and cost limits hold for them as for
any other call. Whatever fails there ends the client, so no error of a provider reaches the sandbox.
"""

import socket
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from queue import SimpleQueue
from typing import Any, NamedTuple

from evals.clients.gateway.api import Api, RefusedError
from evals.formats.limits import MB
from evals.providers.messages import Relayed, as_event

MOST_CONNECTIONS = 32
REQUEST_BYTES = 32 * MB
SECONDS_BETWEEN_SIGNS_OF_LIFE = 5
SECONDS_OF_SILENCE = 60


class Exchange(NamedTuple):
    request: Relayed
    # The step sets this to the body that the client is to get.
    reply: Future[str]


class Gateway:
    def __init__(self, api: Api, model: str, max_tokens: int) -> None:
        self.api = api
        # None says that the client has ended. A function is other work for the step's thread.
        self.arrivals: SimpleQueue[Exchange | RefusedError | Callable[[], None] | None]
        self.arrivals = SimpleQueue()
        self.closed = threading.Event()
        self._model = model
        self._max_tokens = max_tokens
        self._places = threading.Semaphore(MOST_CONNECTIONS)

    def take(self, connection: socket.socket) -> None:
        self._places.acquire()
        threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def submit(self, path: str, body: bytes, headers: Mapping[str, str]) -> Exchange:
        request = self.api.read(path, body, headers, self._model, self._max_tokens)
        exchange = Exchange(request, Future())
        self.arrivals.put(exchange)
        return exchange

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                _Handler(connection, self)
        finally:
            self._places.release()


class _Handler(BaseHTTPRequestHandler):
    """It speaks HTTP/1.0, where closing the connection ends a reply."""

    timeout = SECONDS_OF_SILENCE

    def __init__(self, connection: socket.socket, gateway: Gateway) -> None:
        self._gateway = gateway
        no_server: Any = None
        super().__init__(connection, ("", 0), no_server)

    def do_POST(self) -> None:
        api, path = self._gateway.api, self.path.partition("?")[0]
        if not api.is_a_call(path):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            headers = {name.lower(): value for name, value in self.headers.items()}
            exchange = self._gateway.submit(path, self._body(), headers)
        except RefusedError as refusal:
            self._gateway.arrivals.put(refusal)
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        self.send_response(HTTPStatus.OK)
        is_streamed = exchange.request.is_streamed
        self.send_header("Content-Type", api.stream_type if is_streamed else "application/json")
        self.end_headers()
        # JSON may begin with white space.
        sign = as_event({"type": api.sign_of_life}) if is_streamed else " "
        encode = api.on_the_wire if is_streamed else str.encode
        self._write_when_ready(lambda seconds: encode(exchange.reply.result(seconds)), encode(sign))

    def do_GET(self) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """The sandbox has no say in our log."""

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= REQUEST_BYTES):
            raise RefusedError(f"has no length, or one over {REQUEST_BYTES // MB} MB")
        body = self.rfile.read(int(length))
        if len(body) < int(length):
            raise ConnectionResetError
        return body

    def _write_when_ready(self, reply: Callable[[float], bytes], sign_of_life: bytes) -> None:
        while not self._gateway.closed.is_set():
            try:
                body = reply(SECONDS_BETWEEN_SIGNS_OF_LIFE)
            except TimeoutError:
                self.wfile.write(sign_of_life)
            else:
                self.wfile.write(body)
                return
