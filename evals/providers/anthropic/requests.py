"""The parts of a request to Anthropic's Messages API."""

import json
from typing import Any, cast

import anthropic
from anthropic import types

from evals.providers.features import Lacking, system_of
from evals.providers.messages import Message, Request, Tool
from evals.providers.schemas import portable
from evals.providers.turns import arguments_of, has_words

CACHED: types.CacheControlEphemeralParam = {"type": "ephemeral"}


def tool_of(tool: Tool) -> types.ToolParam:
    schema: dict[str, object] = dict(tool.parameters)
    return {"name": tool.name, "description": tool.description, "input_schema": schema}


def turn_of(turn: Message) -> types.MessageParam:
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


def marked(turn: types.MessageParam) -> types.MessageParam:
    """Mark the turn's last block for caching."""
    content: Any = turn["content"]
    *blocks, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks.append(last | {"cache_control": CACHED})
    return cast(types.MessageParam, {"role": turn["role"], "content": blocks})


def cached_system(request: Request, lacking: Lacking) -> list[types.TextBlockParam]:
    """Every task of an arm repeats the system prompt, skill and all."""
    system = system_of(request, lacking)
    return [{"type": "text", "text": system, "cache_control": CACHED}] if system.strip() else []


def output_config(request: Request, lacking: Lacking) -> types.OutputConfigParam:
    config: types.OutputConfigParam = {}
    if request.effort and request.effort != "none" and request.effort != "minimal":
        config["effort"] = request.effort
    if request.reply_schema is not None and "schema" not in lacking:
        schema = anthropic.transform_schema(portable(request.reply_schema))
        config["format"] = {"type": "json_schema", "schema": schema}
    return config
