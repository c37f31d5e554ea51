"""The parts of a Chat Completions request."""

import json
from collections.abc import Iterator
from typing import Any, cast

from openai.types.chat import (
    ChatCompletionAssistantMessageParam,
    ChatCompletionContentPartParam,
    ChatCompletionFunctionToolParam,
    ChatCompletionMessageParam,
)
from openai.types.chat.completion_create_params import ResponseFormat

from evals.providers.messages import Message, Request, Tool
from evals.providers.provider import Dialect
from evals.providers.schemas import portable
from evals.providers.turns import arguments_of, as_text, has_words


def tool_of(tool: Tool) -> ChatCompletionFunctionToolParam:
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": dict(tool.parameters),
        },
    }


def _system(request: Request, dialect: Dialect) -> str:
    if request.reply_schema is None or dialect.takes_schema:
        return request.system
    schema = as_text(portable(request.reply_schema))
    return f"{request.system}\n\nReply with one JSON object that fits this schema:\n{schema}"


def messages_of(request: Request, dialect: Dialect) -> Iterator[ChatCompletionMessageParam]:
    if system := _system(request, dialect):
        yield {"role": "system", "content": system}
    for turn in request.messages:
        if turn.role == "assistant":
            yield _readable(json.loads(turn.echo) if turn.echo else _assistant(turn))
            continue
        for result in turn.tool_results:
            yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
        if has_words(turn):
            yield {"role": "user", "content": list(_parts(turn)) if turn.images else turn.text}


def _parts(turn: Message) -> Iterator[ChatCompletionContentPartParam]:
    yield {"type": "text", "text": turn.text}
    for image in turn.images:
        yield {"type": "text", "text": image.caption}
        address = f"data:{image.media_type};base64,{image.base64}"
        yield {"type": "image_url", "image_url": {"url": address}}


def _assistant(turn: Message) -> ChatCompletionAssistantMessageParam:
    message: ChatCompletionAssistantMessageParam = {"role": "assistant", "content": turn.text}
    if turn.tool_calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for call in turn.tool_calls
        ]
    return message


def _readable(message: Any) -> ChatCompletionAssistantMessageParam:
    """Replace unreadable tool arguments with an empty object.

    A server that parses earlier calls fails the whole request if one is not JSON.
    """
    for call in message.get("tool_calls", ()):
        written = call["function"].get("arguments") or ""
        if isinstance(written, str) and not arguments_of(written):
            call["function"]["arguments"] = "{}"
    return cast(ChatCompletionAssistantMessageParam, message)


def format_of(request: Request, dialect: Dialect) -> ResponseFormat | None:
    if request.reply_schema is None:
        return None
    if not dialect.takes_schema:
        return {"type": "json_object"}
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": portable(request.reply_schema)},
    }
