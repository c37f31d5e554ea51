"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import anthropic
from anthropic import types

from evals.providers.deadline import with_deadline
from evals.providers.failures import TimedOut, Unreachable
from evals.providers.messages import (
    Json,
    Message,
    Relayed,
    Reply,
    Request,
    Stop,
    Tool,
    ToolCall,
    Usage,
)
from evals.providers.provider import Connection
from evals.providers.rejection import Rejection
from evals.providers.relay import post, receive
from evals.providers.schemas import portable
from evals.providers.turns import arguments_of, as_text, has_words

_CACHED: types.CacheControlEphemeralParam = {"type": "ephemeral"}
_STOPS: dict[str | None, Stop] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "tool_use": "finished",
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "refusal": "refused",
}
# An error inside a stream comes with status 200.
_STATUS_OF_ERROR = {
    "api_error": 500,
    "overloaded_error": 529,
    "rate_limit_error": 429,
    "timeout_error": 504,
}


class AnthropicMessages:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        self._connection = connection
        self._client = anthropic.Anthropic(
            api_key=connection.key,
            base_url=connection.address,
            timeout=connection.timeout_seconds,
            http_client=with_deadline(anthropic.DefaultHttpxClient(), connection.timeout_seconds),
            max_retries=0,
        )

    def send(self, request: Request) -> Reply:
        with _reported():
            message = self._client.messages.create(
                model=self._name,
                max_tokens=request.max_tokens,
                system=_cached_system(request) or anthropic.omit,
                messages=[_turn(turn) for turn in request.messages],
                tools=[_tool(tool) for tool in request.tools] or anthropic.omit,
                # This marks the last block, so each turn reads the one before from the cache.
                cache_control=_CACHED if request.tools else anthropic.omit,
                output_config=_output_config(request) or anthropic.omit,
            )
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
        with _reported():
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


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        raise Rejection(error.status_code, error.response.text, error.response.headers) from error
    except anthropic.APITimeoutError as error:
        raise TimedOut from error
    except anthropic.APIConnectionError as error:
        raise Unreachable(error.__cause__ or error) from error


def _assembled(events: list[Json]) -> Json:
    """Give the message's texts and usage, and its stop reason if the stream came to its end."""
    content: list[Json] = []
    usage: Json = {}
    stop_reason = model = None
    for event in events:
        match event:
            case {"type": "message"}:
                return {"usage": {}} | event
            case {"type": "error", "error": error} if not content:
                raise Rejection(_STATUS_OF_ERROR.get(error.get("type"), 400), as_text(event), {})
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


def _tool(tool: Tool) -> types.ToolParam:
    schema: dict[str, object] = dict(tool.parameters)
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def _turn(turn: Message) -> types.MessageParam:
    if turn.role == "user":
        return types.UserMessageParam(role="user", content=_content(turn))
    return types.AssistantMessageParam(role="assistant", content=_content(turn))


def _content(turn: Message) -> str | list[types.ContentBlockParam]:
    if turn.echo:
        return list(json.loads(turn.echo))
    if not (turn.tool_calls or turn.tool_results or turn.images):
        return turn.text
    blocks: list[types.ContentBlockParam] = [
        {
            "type": "tool_result",
            "tool_use_id": result.call_id,
            "content": result.text,
            "is_error": result.is_error,
        }
        for result in turn.tool_results
    ]
    if has_words(turn):
        blocks.append({"type": "text", "text": turn.text})
    for image in turn.images:
        source = types.Base64ImageSourceParam(
            type="base64", media_type=image.media_type, data=image.base64
        )
        blocks += [{"type": "text", "text": image.caption}, {"type": "image", "source": source}]
    for call in turn.tool_calls:
        blocks.append(
            {
                "type": "tool_use",
                "id": call.id,
                "name": call.name,
                "input": arguments_of(call.arguments),
            }
        )
    return blocks


def _cached_system(request: Request) -> list[types.TextBlockParam]:
    """Every task of an arm repeats the system prompt, skill and all."""
    if not request.system.strip():
        return []
    return [{"type": "text", "text": request.system, "cache_control": _CACHED}]


def _output_config(request: Request) -> types.OutputConfigParam:
    if request.reply_schema is None:
        return {}
    schema = anthropic.transform_schema(portable(request.reply_schema))
    return {"format": {"type": "json_schema", "schema": schema}}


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
