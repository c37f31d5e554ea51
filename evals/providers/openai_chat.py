"""OpenAI's Chat Completions API."""

import json
from collections.abc import Iterator
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import (
    ChatCompletionAssistantMessageParam,
    ChatCompletionFunctionToolParam,
    ChatCompletionMessage,
    ChatCompletionMessageParam,
)
from openai.types.shared_params import ResponseFormatJSONSchema

from evals.providers.messages import Message, Reply, Request, Stop, Tool, ToolCall, Usage
from evals.providers.openai_client import cache_key, client_for, reported
from evals.providers.provider import Connection
from evals.providers.schemas import portable
from evals.providers.turns import as_text, has_words, made_up_id

_STOPS: dict[str | None, Stop] = {
    "stop": "finished",
    "tool_calls": "finished",
    None: "finished",  # some compatible servers give no reason
    "length": "cut-off",
    "content_filter": "refused",
}


class OpenAIChat:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        self._client = client_for(connection)

    def send(self, request: Request) -> Reply:
        with reported():
            completion = self._client.chat.completions.create(
                model=self._name,
                max_completion_tokens=request.max_tokens,
                messages=list(_messages(request)),
                tools=[_tool(tool) for tool in request.tools] or openai.omit,
                response_format=_response_format(request) or openai.omit,
                prompt_cache_key=cache_key(request),
            )
        choice = completion.choices[0]
        refusal = choice.message.refusal
        turn = _turn(choice.message, request)
        return Reply(
            text=choice.message.content or refusal or "",
            stop="refused" if refusal else _STOPS.get(choice.finish_reason, "broken"),
            usage=_usage(completion.usage),
            tool_calls=tuple(_call(call) for call in turn.get("tool_calls", ())),
            echo=as_text(turn) if request.tools else "",
        )


def _tool(tool: Tool) -> ChatCompletionFunctionToolParam:
    return {
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": dict(tool.parameters),
        },
    }


def _messages(request: Request) -> Iterator[ChatCompletionMessageParam]:
    if request.system:
        yield {"role": "system", "content": request.system}
    for turn in request.messages:
        if turn.role == "assistant":
            yield json.loads(turn.echo) if turn.echo else _assistant(turn)
            continue
        for result in turn.tool_results:
            yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
        if has_words(turn):
            yield {"role": "user", "content": turn.text}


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


def _turn(message: ChatCompletionMessage, request: Request) -> dict[str, Any]:
    """Keeps fields unknown to the SDK, where reasoning travels, but not the empty ones.

    Servers refuse some that they wrote themselves, such as `"tool_calls": []`.
    """
    fields = message.to_dict(warnings=False)
    turn: dict[str, Any] = {"role": "assistant", "content": ""}
    turn |= {name: value for name, value in fields.items() if value not in (None, [])}
    for position, call in enumerate(turn.get("tool_calls", ())):
        call["id"] = call.get("id") or made_up_id(request, position)
    return turn


def _call(call: dict[str, Any]) -> ToolCall:
    arguments = call["function"].get("arguments") or {}
    return ToolCall(
        id=call["id"],
        name=call["function"]["name"],
        arguments=arguments if isinstance(arguments, str) else as_text(arguments),
    )


def _response_format(request: Request) -> ResponseFormatJSONSchema | None:
    if request.reply_schema is None:
        return None
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": portable(request.reply_schema)},
    }


def _usage(usage: CompletionUsage | None) -> Usage | None:
    if usage is None or usage.prompt_tokens is None or usage.completion_tokens is None:
        return None
    details = usage.prompt_tokens_details
    return Usage(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cache_read_tokens=(details.cached_tokens or 0) if details else 0,
        cache_write_tokens=(details.cache_write_tokens or 0) if details else 0,
    )
