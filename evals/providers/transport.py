"""The HTTP client under every SDK. It takes its proxies and certificates from the environment."""

from collections.abc import Callable

import httpx2

from evals.providers.deadline import Client, with_deadline
from evals.providers.errors import FatalError
from evals.providers.provider import Connection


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
    return with_deadline(client, connection.timeout_seconds)
