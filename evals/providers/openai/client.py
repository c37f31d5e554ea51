"""What Chat Completions and Responses share: the SDK's client and its errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

import openai

from evals.providers.messages import Request
from evals.providers.network.failures import TimedOut, Unreachable
from evals.providers.network.rejection import Rejection
from evals.providers.network.transport import http_client
from evals.providers.provider import Connection

_NO_KEY = "none"  # the SDK insists on one, and a server that needs none ignores it


def client_for(connection: Connection) -> openai.OpenAI:
    client = _client(connection)
    if connection.dialect.client != "openai":
        # The SDK reads these from OPENAI_* variables, and has no switch against it.
        client.organization = client.project = client.admin_api_key = None
        assert hasattr(client, "_custom_headers"), "the SDK has renamed it"
        client._custom_headers = dict(connection.headers)
    return client


def _client(connection: Connection) -> openai.OpenAI:
    address = connection.address
    transport = http_client(openai.DefaultHttpxClient, connection)
    if connection.dialect.client == "azure":
        resource = address.rstrip("/").removesuffix("/v1").removesuffix("/openai")
        if connection.version not in {"", "v1"}:
            return openai.AzureOpenAI(
                api_key=connection.key,
                azure_endpoint=resource,
                api_version=connection.version,
                timeout=connection.timeout_seconds,
                http_client=transport,
                max_retries=0,
            )
        address = f"{resource}/openai/v1"
    return openai.OpenAI(
        api_key=connection.key or _NO_KEY,
        base_url=address,
        timeout=connection.timeout_seconds,
        http_client=transport,
        max_retries=0,
    )


def cache_key(request: Request) -> str:
    """Steer the calls that share a system prompt, skill and all, to the same cache."""
    return sha256(request.system.encode()).hexdigest()[:32]


def needs_breakpoint(name: str) -> bool:
    """From gpt-5.6 on, a prompt is cached only up to a breakpoint. Earlier models refuse one."""
    version = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", name)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise Rejection.of(error.response) from error
    except openai.APITimeoutError as error:
        raise TimedOut from error
    except openai.APIConnectionError as error:
        raise Unreachable(error.__cause__ or error) from error
