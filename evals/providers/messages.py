"""What is sent to a model and what comes back, the same for every provider."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from operator import not_
from typing import Any, Literal

from pydantic import Field, JsonValue

from judges.values import Text, Value

Json = dict[str, Any]
# A broken reply was paid for, but the provider says that it is no answer.
Stop = Literal["finished", "cut-off", "refused", "broken"]
# This is how hard a model thinks before it answers. No model takes every level.
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
CLAUDE_EFFORTS: tuple[Effort, ...] = ("none", "low", "medium", "high", "xhigh", "max")
GEMINI_EFFORTS: tuple[Effort, ...] = ("none", "minimal", "low", "medium", "high", "xhigh")

# An image is charged by its pixels, and this much only by the models with the cheapest tokens.
MOST_TOKENS_OF_AN_IMAGE = 30_000


class Tool(Value):
    name: str
    description: Text
    parameters: dict[str, JsonValue]  # a JSON Schema


class ToolCall(Value):
    id: Text
    name: Text
    # JSON as the model wrote it, so it may be invalid. As text, it is stored in its own order.
    arguments: Text


class ToolResult(Value):
    call_id: Text
    name: Text
    text: Text
    is_error: bool = False


class Image(Value):
    # A model is told this just before the image.
    caption: Text = Field(default="", exclude_if=not_)
    media_type: Literal["image/png", "image/jpeg"]
    base64: str


class Message(Value):
    role: Literal["user", "assistant"]
    text: Text
    # An assistant's message has these two, copied from its Reply.
    tool_calls: tuple[ToolCall, ...] = ()
    echo: Text = ""
    # A user's message has one result for each call of the turn before.
    tool_results: tuple[ToolResult, ...] = ()
    # These follow a user's text, in a request without tools.
    images: tuple[Image, ...] = Field(default=(), exclude_if=not_)


class Request(Value):
    """Stored calls are found by its JSON, so a new field must be left out while it is unset."""

    model: str  # always `provider:model`
    system: Text
    messages: tuple[Message, ...]
    max_tokens: int
    reply_schema: dict[str, JsonValue] | None = None
    tools: tuple[Tool, ...] = ()
    # None leaves it to the model.
    effort: Effort | None = Field(default=None, exclude_if=not_)


@dataclass(frozen=True)
class Relayed:
    """This is a real client's request, in its provider's own format."""

    body: Json
    headers: Mapping[str, str]
    # This is the same request in our own terms, to be stored and shown.
    record: Request
    # It is equal for two requests that differ only in their ids and timings.
    fingerprint: str
    most_input_tokens: int

    @property
    def is_streamed(self) -> bool:
        return bool(self.body.get("stream"))


def as_event(event: Json) -> str:
    """Write it as a stream carries it to a real client."""
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


class Usage(Value):
    """Input includes cached tokens, and output includes reasoning, whatever the provider does."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class Reply(Value):
    text: Text  # without reasoning
    stop: Stop
    usage: Usage | None  # None where the provider reported none, so that the cost is unknown
    tool_calls: tuple[ToolCall, ...] = ()
    # The turn in the provider's own JSON, signed reasoning included, to be sent back unchanged.
    echo: Text = ""
    # The provider says that this model answered. It may be a dated version of the one asked for.
    model: Text = ""

    def as_message(self) -> Message:
        return Message(role="assistant", text=self.text, tool_calls=self.tool_calls, echo=self.echo)
