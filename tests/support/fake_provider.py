"""A loopback server that the real SDKs take for any hosted provider."""

import json
import os
import socket
import ssl
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from uuid import uuid4
from weakref import WeakSet

import pytest

from evals.providers.registry import PROVIDERS
from tests.support.protocols import Fail, Raw, Say, Seen, protocol_at
from tests.support.streams import events_of, streamed, streamed_by_aws

__all__ = [
    "PROVIDER_VARIABLES",
    "Fail",
    "FakeProvider",
    "Raw",
    "Say",
    "Seen",
    "clear_provider_variables",
]

PROVIDER_VARIABLES = tuple(
    variable
    for provider in PROVIDERS.values()
    for variable in (
        *provider.key_variables,
        provider.address_variable,
        provider.version_variable,
        provider.headers_variable,
    )
    if variable
)
# The SDKs read more than keys and addresses: profiles, organisations, extra headers.
_SDK_PREFIXES = ("ANTHROPIC_", "AWS_", "AZURE_", "CLOUD_ML_", "GEMINI_", "GOOGLE_", "OPENAI_")
# Without these, the clouds' SDKs would search the home folder and ask a metadata service.
_NO_CLOUD_CREDENTIALS = {
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
    "BOTO_CONFIG": os.devnull,
    "GOOGLE_APPLICATION_CREDENTIALS": os.devnull,
}


def clear_provider_variables(monkeypatch: pytest.MonkeyPatch) -> None:
    """Keep a developer's real keys out of a test."""
    for variable in list(os.environ):
        if variable in PROVIDER_VARIABLES or variable.startswith(_SDK_PREFIXES):
            monkeypatch.delenv(variable)
    for variable, value in _NO_CLOUD_CREDENTIALS.items():
        monkeypatch.setenv(variable, value)


_NOT_FOUND = Raw("404 page not found", 404, "text/plain")


class FakeProvider:
    """Set `respond` and `delay`, put `env` in the environment, then read `requests`."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.respond: Callable[[Seen], str | Say | Fail | Raw] = lambda seen: "ok"
        self.delay = 0.0
        # These answer what is no model's call, such as a request for a token, by the path's end.
        self.routes: dict[str, Callable[[bytes], Raw]] = {
            "/api/ps": lambda body: _NOT_FOUND,
            "/api/chat": lambda body: _NOT_FOUND,
        }
        self.requests: list[Seen] = []
        self.peak_in_flight = 0
        self._in_flight = 0
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(self)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        scheme = "https" if tls else "http"
        # Ports are reused; a path of its own keeps an earlier test's client from being reused too.
        self.address = f"{scheme}://127.0.0.1:{self._server.server_port}/{uuid4().hex}"
        self.env = {
            "ANTHROPIC_API_KEY": "dummy-anthropic-key",
            "ANTHROPIC_BASE_URL": self.address,
            "OPENAI_API_KEY": "dummy-openai-key",
            "OPENAI_BASE_URL": f"{self.address}/v1",
            "GEMINI_API_KEY": "dummy-gemini-key",
            "GOOGLE_GEMINI_BASE_URL": self.address,
        }

    def env_for(self, name: str) -> dict[str, str]:
        """The variables that point one of the OpenAI-compatible providers here."""
        row = PROVIDERS[name]
        return {row.key_variables[0]: f"dummy-{name}-key", row.address_variable: self.address}

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, target: str, received: bytes, headers: dict[str, str]) -> Raw:
        path = target.partition("?")[0]
        for ending, route in self.routes.items():
            if path.endswith(ending):
                return route(received)
        body = json.loads(received)
        protocol = protocol_at(path)
        seen = replace(protocol.read(path, body, headers), target=target)
        with self._lock:
            self.requests.append(seen)
            self._in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            self._closed.wait(self.delay)
            response = self.respond(seen)
        finally:
            with self._lock:
                self._in_flight -= 1
        if isinstance(response, Raw):
            return response
        if isinstance(response, Fail):
            return protocol.fail(response, seen)
        whole = protocol.say(Say(response) if isinstance(response, str) else response, seen)
        if path.endswith("/invoke-with-response-stream"):
            return streamed_by_aws(events_of(whole.body))
        return streamed(events_of(whole.body)) if body.get("stream") else whole


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, fake: FakeProvider) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.fake = fake
        self._connections: WeakSet[socket.socket] = WeakSet()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def server_close(self) -> None:
        """An SDK keeps its connections alive, and each would hold a thread and a file here."""
        super().server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RD)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Tests kill clients and let them time out on purpose.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        received = self.rfile.read(length)
        if len(received) < length:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.fake.answer(self.path, received, headers)
        body = json.dumps(raw.body) if isinstance(raw.body, dict) else raw.body
        payload = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        self.send_header("Content-Type", raw.content_type)
        self.send_header("Content-Length", str(len(payload)))
        for name, value in (raw.headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def do_GET(self) -> None:
        if self.path.partition("?")[0].endswith(tuple(self.server.fake.routes)):
            self.do_POST()
        else:
            self.send_error(501)

    def log_message(self, format: str, *args: Any) -> None:
        pass
