"""Anthropic's Messages API."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import anthropic
from anthropic import types

from evals.providers.anthropic.requests import (
    CACHED,
    cached_system,
    marked,
    output_config,
    tool_of,
    turn_of,
)
from evals.providers.features import Feature, Features, Lacking
from evals.providers.messages import Json, Relayed, Reply, Request, Stop, ToolCall, Usage
from evals.providers.network.failures import SignInFailed, TimedOut, Unreachable
from evals.providers.network.rejection import Rejection, failed_reply, late_rejection
from evals.providers.network.transport import http_client
from evals.providers.provider import Connection
from evals.providers.relay import post, receive
from evals.providers.turns import as_text

_STOPS: dict[str | None, Stop] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "tool_use": "finished",
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "refusal": "refused",
}

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex


class AnthropicMessages:
    # A cloud's SDK raises these when it has no usable credentials.
    _sign_in_errors: tuple[type[Exception], ...] = ()

    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        self._connection = connection
        self._client = self._connect(connection)
        self._features = Features()

    def _connect(self, connection: Connection) -> Client:
        return anthropic.Anthropic(api_key=connection.key, **client_options(connection))

    def send(self, request: Request) -> Reply:
        used: list[Feature] = ["schema"] if request.reply_schema else []
        if request.tools:
            used.append("cache-marks")
        return self._features.send(request, partial(self._attempt, request), used)

    def _attempt(self, request: Request, lacking: Lacking) -> Reply:
        turns = [turn_of(turn) for turn in request.messages]
        # The last block is marked, so each turn reads the one before from the cache. Some clouds
        # and gateways cannot place that mark by themselves.
        marks_itself = bool(request.tools) and "cache-marks" not in lacking
        if request.tools and not marks_itself:
            turns[-1] = marked(turns[-1])
        with _reported(self._sign_in_errors):
            message = self._client.messages.create(
                model=self._name,
                max_tokens=request.max_tokens,
                system=cached_system(request, lacking) or anthropic.omit,
                messages=turns,
                tools=[tool_of(tool) for tool in request.tools] or anthropic.omit,
                cache_control=CACHED if marks_itself else anthropic.omit,
                output_config=output_config(request, lacking) or anthropic.omit,
                thinking={"type": "disabled"} if request.effort == "none" else anthropic.omit,
            )
        if error := (message.model_extra or {}).get("error"):
            return failed_reply(error, _usage(message.usage))
        blocks = message.content
        return Reply(
            text="".join(block.text for block in blocks if block.type == "text"),
            stop=_STOPS.get(message.stop_reason, "broken"),
            usage=_usage(message.usage),
            tool_calls=tuple(
                ToolCall(id=block.id, name=block.name, arguments=as_text(block.input))
                for block in blocks
                if block.type == "tool_use"
            ),
            echo=as_text([block.to_dict() for block in blocks]) if request.tools else "",
            model=message.model or "",
        )

    def relay(self, relayed: Relayed) -> Reply:
        with _reported(self._sign_in_errors):
            response = post(self._client, "/v1/messages?beta=true", relayed)
        events, body = receive(response, relayed, self._connection)
        message = _assembled(events)
        stop = _STOPS.get(message.get("stop_reason"), "broken")
        return Reply(
            text="".join(block.get("text", "") for block in message["content"]),
            stop=stop,
            # A stream that broke off has not said how much it wrote.
            usage=None if stop == "broken" else _usage(types.Usage.construct(**message["usage"])),
            echo=body,
            model=message.get("model") or "",
        )


def client_options(connection: Connection) -> dict[str, Any]:
    return {
        "base_url": connection.address or None,
        "default_headers": dict(connection.headers),
        "timeout": connection.timeout_seconds,
        "http_client": http_client(anthropic.DefaultHttpxClient, connection),
        "max_retries": 0,
    }


@contextmanager
def _reported(sign_in_errors: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        raise Rejection.of(error.response) from error
    except anthropic.APITimeoutError as error:
        raise TimedOut from error
    except anthropic.APIConnectionError as error:
        raise Unreachable(error.__cause__ or error) from error
    except sign_in_errors as error:
        raise SignInFailed from error


def _assembled(events: list[Json]) -> Json:
    """Give the message's texts and usage, and its stop reason if the stream came to its end."""
    content: list[Json] = []
    usage: Json = {}
    stop_reason = model = None
    for event in events:
        match event:
            case {"error": error} if error:
                if content:
                    break
                raise late_rejection(error)
            case {"type": "message"}:
                return {"usage": {}} | event
            case {"type": "content_block_delta", "delta": delta}:
                content.append(delta)
            case {"type": "message_start", "message": opening}:
                usage |= opening.get("usage") or {}
                model = opening.get("model")
            case {"type": "message_delta", "delta": delta}:
                stop_reason = delta.get("stop_reason")
                usage |= {key: n for key, n in event.get("usage", {}).items() if n is not None}
            case {"type": "message_stop"}:
                ending = {"usage": usage, "stop_reason": stop_reason}
                return {"content": content, "model": model} | ending
    if not content:
        raise Unreachable("the stream ended before its reply")
    return {"content": content}


def _usage(usage: types.Usage | None) -> Usage | None:
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Usage(
        input_tokens=usage.input_tokens + read + written,
        output_tokens=usage.output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
