"""What Chat Completions and Responses share: the SDK's client and its errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256

import openai

from evals.providers.failures import TimedOut, Unreachable
from evals.providers.messages import Request
from evals.providers.provider import Connection
from evals.providers.rejection import Rejection


def client_for(connection: Connection) -> openai.OpenAI:
    return openai.OpenAI(
        api_key=connection.key,
        base_url=connection.address,
        timeout=connection.timeout_seconds,
        max_retries=0,
    )


def cache_key(request: Request) -> str:
    """Steers the calls that share a system prompt, skill and all, to the same cache."""
    return sha256(request.system.encode()).hexdigest()[:32]


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise Rejection(error.status_code, error.response.text, error.response.headers) from error
    except openai.APITimeoutError as error:
        raise TimedOut from error
    except openai.APIConnectionError as error:
        raise Unreachable(error.__cause__ or error) from error
