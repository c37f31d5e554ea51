"""A client for a skilleval server's API."""

import os
from typing import Any

import httpx2
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from skilleval_web.cli.output.console import CommandError

TOKEN_VARIABLE = "SKILLEVAL_TOKEN"
# A server may restart in the middle of a run, but a wrong address should fail soon.
PATIENCE_SECONDS = 120
FIRST_PATIENCE_SECONDS = 5


class NotFoundError(CommandError):
    pass


class _UnavailableError(Exception):
    pass


class Client:
    def __init__(self, address: str) -> None:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise CommandError(f"--server needs an API token in {TOKEN_VARIABLE}.")
        if not address.startswith(("http://", "https://")):
            raise CommandError("--server: give the address with its https:// or http://.")
        self.address = address.rstrip("/")
        self._http = httpx2.Client(headers={"Authorization": f"Bearer {token}"}, timeout=60)
        self._patience = FIRST_PATIENCE_SECONDS

    def call(self, method: str, path: str, **content: Any) -> httpx2.Response:
        """Send a request, which must be safe to repeat, as it is tried again after a failure."""
        retrying = Retrying(
            retry=retry_if_exception_type((httpx2.TransportError, _UnavailableError)),
            wait=wait_exponential(0.5, max=5),
            stop=stop_after_delay(self._patience),
            reraise=True,
        )
        try:
            response = retrying(self._send, method, path, **content)
        except (httpx2.HTTPError, httpx2.InvalidURL, _UnavailableError) as error:
            raise CommandError(f"Cannot reach {self.address}: {error}") from error
        self._patience = PATIENCE_SECONDS
        if not response.is_success:
            refusal = NotFoundError if response.status_code == 404 else CommandError
            raise refusal(f"The server refused: {_reason(response)}")
        return response

    def json(self, method: str, path: str, **content: Any) -> Any:
        try:
            return self.call(method, path, **content).json()
        except ValueError as error:
            raise CommandError(f"{self.address} does not answer as skilleval does.") from error

    def _send(self, method: str, path: str, **content: Any) -> httpx2.Response:
        response = self._http.request(method, f"{self.address}/api/v1{path}", **content)
        if response.is_server_error:
            raise _UnavailableError(f"status {response.status_code}")
        return response


def _reason(response: httpx2.Response) -> str:
    try:
        errors = response.json()["errors"]
        return "\n".join(": ".join(filter(None, (e["field"], e["message"]))) for e in errors)
    except (ValueError, LookupError, TypeError):
        moved = response.headers.get("Location")
        return f"status {response.status_code}" + (f", pointing to {moved}." if moved else ".")
