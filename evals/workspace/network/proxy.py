"""An HTTP proxy for one workspace. It reads a request's first lines, and then only passes bytes."""

import socket
import ssl
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import certifi

from evals.workspace.network.hosts import Leave, as_written, is_a_host, is_public, leave_for

MOST_REFUSALS = 20
LONGEST_HEAD = 64 * 1024
CHUNK_BYTES = 1 << 16
SECONDS_TO_CONNECT = 30
SECONDS_OF_SILENCE = 600
_DROPPED_HEADERS = (b"connection:", b"proxy-")


class _RefusedError(Exception):
    pass


class Proxy:
    def __init__(self, allowed: Collection[str], only: Collection[str] | None = None) -> None:
        """A task may keep itself to `only` some hosts, which gives it no leave for them."""
        self._allowed = allowed
        self._only = only
        self.refused: set[str] = set()

    def serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            connection.settimeout(SECONDS_OF_SILENCE)
            self._answer(connection)

    def _answer(self, client: socket.socket) -> None:
        try:
            head, rest = _head_of(client)
            first, *headers = head.split(b"\r\n")
            method, target, version = first.decode("ascii").split(" ")
            url = urlsplit(f"//{target}" if method == "CONNECT" else target)
            if not (url.hostname and url.scheme in ("", "http")):
                raise ValueError(target)
            server = self._connect(url.hostname, url.port or 80)
        except _RefusedError as refusal:
            client.sendall(_reply("403 Forbidden", f"The host {refusal} is not allowed."))
        except ValueError:
            client.sendall(_reply("400 Bad Request", "The proxy cannot read this request."))
        except OSError as error:
            client.sendall(_reply("502 Bad Gateway", f"{error.strerror or error}."))
        else:
            with server:
                if method == "CONNECT":
                    client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                else:
                    # A client would send its next request here too, whichever host that is for.
                    path = url._replace(scheme="", netloc="").geturl() or "/"
                    kept = (h for h in headers if not h.lower().startswith(_DROPPED_HEADERS))
                    lines = [f"{method} {path} {version}".encode(), *kept, b"Connection: close"]
                    rest = b"\r\n".join([*lines, b"", rest])
                server.sendall(rest)
                _join(client, server)

    def _connect(self, hostname: str, port: int) -> socket.socket:
        """The address that is checked is the one that is used, so a name cannot change between."""
        host = as_written(hostname)
        if not is_a_host(host):
            raise ValueError(host)
        if self._only is not None and not leave_for(host, port, self._only):
            # No flag would help, so this is not noted.
            raise _RefusedError(host)
        addresses: list[str] = []
        if leave := leave_for(host, port, self._allowed):
            found = socket.getaddrinfo(hostname, port, type=socket.SOCK_STREAM)
            addresses = [str(each[4][0]) for each in found]
        if leave is Leave.IF_PUBLIC:
            addresses = list(filter(is_public, addresses))
        if not addresses:
            if len(self.refused) < MOST_REFUSALS:
                self.refused.add(host)
            raise _RefusedError(host)
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, port), SECONDS_TO_CONNECT)
        return socket.create_connection((addresses[-1], port), SECONDS_TO_CONNECT)


def trusted_certificates() -> Path:
    """A company's mirror may be signed by an authority that only this machine knows."""
    return Path(ssl.get_default_verify_paths().cafile or certifi.where())


def proxy_variables(port: int, certificates: str) -> dict[str, str]:
    proxies = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{port}")
    proxies["no_proxy"] = "127.0.0.1,localhost,::1,0.0.0.0"
    readers = "SSL_CERT_FILE PIP_CERT REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO"
    return {
        **proxies,
        **{name.upper(): value for name, value in proxies.items()},
        **dict.fromkeys([*readers.split(), "NODE_EXTRA_CA_CERTS"], certificates),
    }


def _head_of(client: socket.socket) -> tuple[bytes, bytes]:
    received = b""
    while b"\r\n\r\n" not in received:
        if len(received) > LONGEST_HEAD or not (more := client.recv(CHUNK_BYTES)):
            raise ValueError("no whole head")
        received += more
    head, _, rest = received.partition(b"\r\n\r\n")
    return head, rest


def _reply(status: str, text: str) -> bytes:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    return head.encode() + body


def _join(client: socket.socket, server: socket.socket) -> None:
    server.settimeout(SECONDS_OF_SILENCE)
    sending = threading.Thread(target=_pass_on, args=(client, server), daemon=True)
    sending.start()
    _pass_on(server, client)
    sending.join()


def _pass_on(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(CHUNK_BYTES):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
