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

from evals.providers.features import Lacking, system_of
from evals.providers.messages import Effort, Json, Message, Request, Tool
from evals.providers.openai.client import needs_breakpoint
from evals.providers.provider import Dialect
from evals.providers.schemas import portable
from evals.providers.turns import arguments_of, has_words


def tool_of(tool: Tool) -> ChatCompletionFunctionToolParam:
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": dict(tool.parameters),
        },
    }


def cache_mark(name: str, dialect: Dialect) -> Json:
    """Give the field that marks a text as the end of what this model should cache, if any."""
    if dialect.cache_marks == "openai" and needs_breakpoint(name):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    if dialect.cache_marks == "claude" and name.lstrip("~").startswith("anthropic/"):
        return {"cache_control": {"type": "ephemeral"}}
    return {}


def effort_fields(effort: Effort | None, dialect: Dialect) -> Json:
    if effort is None:
        return {}
    if dialect.effort_form == "openrouter":
        return {"reasoning": {"effort": effort}}
    if dialect.effort_form == "deepseek" and effort == "none":
        return {"thinking": {"type": "disabled"}}
    return {"reasoning_effort": effort}


def messages_of(request: Request, lacking: Lacking, mark: Json) -> list[ChatCompletionMessageParam]:
    messages = list(_turns(request))
    # OpenAI marks the latest turn by itself, and Claude does not.
    if request.tools and "cache_control" in mark:
        messages[-1] = _marked(messages[-1], mark)
    if system := system_of(request, lacking):
        messages.insert(0, _marked({"role": "system", "content": system}, mark))
    return messages


def _marked(message: Any, mark: Json) -> ChatCompletionMessageParam:
    text = message["content"]
    if mark and isinstance(text, str) and text.strip():
        message = message | {"content": [{"type": "text", "text": text} | mark]}
    return cast(ChatCompletionMessageParam, message)


def _turns(request: Request) -> Iterator[ChatCompletionMessageParam]:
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


def format_of(request: Request, lacking: Lacking) -> ResponseFormat | None:
    if request.reply_schema is None:
        return None
    if "schema" in lacking:
        return None if "json-mode" in lacking else {"type": "json_object"}
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": portable(request.reply_schema)},
    }
