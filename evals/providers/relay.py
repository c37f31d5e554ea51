"""A real client's request goes to the provider as the client wrote it, and the reply comes back.

A stream is read to its end before the client gets any of it. So it is stored before anything acts
on it, and one that breaks can be asked for again without the client's knowing.
"""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import httpx2

from evals.providers.messages import Json, Relayed, as_event
from evals.providers.network.failures import TimedOut, Unreachable
from evals.providers.network.rejection import tokens_sent_for
from evals.providers.network.transport import renew_deadline
from evals.providers.provider import Connection
from evals.providers.settings import without_secrets

if TYPE_CHECKING:
    from anthropic import Anthropic, AnthropicBedrock, AnthropicVertex
    from openai import OpenAI

_SIGNS_OF_LIFE = ("ping", "keepalive")


class Received(NamedTuple):
    # A reply that was not streamed is one event.
    events: list[Json]
    body: str


def post(
    sdk: "Anthropic | AnthropicBedrock | AnthropicVertex | OpenAI", route: str, relayed: Relayed
) -> httpx2.Response:
    response = sdk.post(
        route,
        cast_to=httpx2.Response,
        body=relayed.body,
        options={"headers": relayed.headers},
        stream=relayed.is_streamed,
    )
    assert isinstance(response, httpx2.Response)
    return response


def receive(response: httpx2.Response, relayed: Relayed, connection: Connection) -> Received:
    """Read a reply. Of a stream that breaks off, give what came, as that has been paid for."""
    events: list[Json] = []
    secrets = [connection.key, *tokens_sent_for(response)]
    with closing(response):
        try:
            for text in _texts(response, relayed):
                event = json.loads(without_secrets(text, secrets))
                if event.get("type") not in _SIGNS_OF_LIFE:
                    events.append(event)
                    # A long answer is no time-out for as long as it is being written.
                    renew_deadline(connection.timeout_seconds)
        except httpx2.TimeoutException as error:
            if not events:
                raise TimedOut from error
        except httpx2.HTTPError as error:
            if not events:
                raise Unreachable(error) from error
    if not relayed.is_streamed:
        return Received(events, json.dumps(events[0]))
    return Received(events, "".join(map(as_event, events)))


def _texts(response: httpx2.Response, relayed: Relayed) -> Iterator[str]:
    if not relayed.is_streamed:
        yield response.read().decode()
        return
    for event in httpx2.EventSource(response, max_event_size=None):
        if event.data.startswith("{"):
            yield event.data
