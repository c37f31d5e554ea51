"""Chat Completions, as OpenAI and the services that copy it speak it."""

import re
from functools import partial
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletionMessage

from evals.providers.features import Feature, Features, Lacking
from evals.providers.messages import Json, Reply, Request, Stop, ToolCall, Usage
from evals.providers.network.rejection import failed_reply
from evals.providers.openai.chat_requests import (
    cache_mark,
    effort_fields,
    format_of,
    messages_of,
    tool_of,
)
from evals.providers.openai.client import cache_key, client_for, reported
from evals.providers.provider import Connection
from evals.providers.turns import as_text, made_up_id

_STOPS: dict[str | None, Stop] = {
    "stop": "finished",
    "tool_calls": "finished",
    None: "finished",  # some compatible servers give no reason
    "length": "cut-off",
    "model_length": "cut-off",  # Mistral
    "content_filter": "refused",
}
_FAILED = re.compile(r"error|malformed|insufficient_system_resource", re.IGNORECASE)
# A server may leave a model's reasoning at the start of its text. It is unclosed if it was cut off,
# and unopened if the chat template opened it.
_REASONING = re.compile(
    r"\A(?:\s*<think>.*?(?:</think>|\Z)|(?:(?!<think>|```).)*?^</think>$)\s*",
    re.DOTALL | re.MULTILINE,
)


class OpenAIChat:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        self._connection = connection
        self._client = client_for(connection)
        self._features = Features() if connection.dialect.takes_schema else Features("schema")
        self._cache_mark = cache_mark(name, connection.dialect)

    def send(self, request: Request) -> Reply:
        return self._features.send(request, partial(self._attempt, request), self._used(request))

    def _used(self, request: Request) -> list[Feature]:
        used: list[Feature] = ["cache-marks"] if self._cache_mark else []
        return [*used, "schema", "json-mode"] if request.reply_schema else used

    def _mark(self, lacking: Lacking) -> Json:
        return {} if "cache-marks" in lacking else self._cache_mark

    def _attempt(self, request: Request, lacking: Lacking) -> Reply:
        dialect = self._connection.dialect
        limits = {dialect.limit_field: request.max_tokens}
        with reported():
            completion = self._client.chat.completions.create(
                model=self._name,
                max_tokens=limits.get("max_tokens", openai.omit),
                max_completion_tokens=limits.get("max_completion_tokens", openai.omit),
                messages=messages_of(request, lacking, self._mark(lacking)),
                tools=[tool_of(tool) for tool in request.tools] or openai.omit,
                response_format=format_of(request, lacking) or openai.omit,
                prompt_cache_key=cache_key(request) if dialect.cache_key else openai.omit,
                extra_body=effort_fields(request.effort, dialect),
            )
        if error := _late_error(completion.to_dict(warnings=False)):
            return failed_reply(error, _usage(completion.usage))
        choice = completion.choices[0]
        refusal = choice.message.refusal
        turn = _turn(choice.message, request)
        return Reply(
            text=_text(turn["content"]) or refusal or "",
            stop="refused" if refusal else _STOPS.get(choice.finish_reason, "broken"),
            usage=_usage(completion.usage),
            tool_calls=tuple(_call(call) for call in turn.get("tool_calls", ())),
            echo=as_text(turn) if request.tools else "",
            model=completion.model or "",
        )


def _late_error(completion: Json) -> object:
    """Find a failure wherever a gateway may have put it."""
    choice = (completion.get("choices") or [{}])[0]
    for holder in (completion, choice, choice.get("message") or {}):
        if error := holder.get("error"):
            return error
    if (outcome := completion.get("base_resp") or {}).get("status_code"):  # MiniMax
        return outcome
    # OpenRouter may report "stop" for a reason of the model's own that it does not know.
    for field in ("finish_reason", "native_finish_reason"):
        if _FAILED.search(reason := str(choice.get(field))):
            return f"the reply ended with {reason}"
    return None


def _text(content: str | list[dict[str, Any]]) -> str:
    """Give the reply's text. Mistral's reasoning models answer in chunks, some of them thinking."""
    if isinstance(content, str):
        return _REASONING.sub("", content)
    return "".join(chunk["text"] for chunk in content if chunk["type"] == "text")


def _turn(message: ChatCompletionMessage, request: Request) -> dict[str, Any]:
    """Give the turn to send back: fields unknown to the SDK are kept, but empty ones are not.

    Reasoning travels in the unknown fields. Servers refuse some empty ones that they wrote
    themselves, such as `"tool_calls": []`.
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
