"""What is sent to a model and what comes back, the same for every provider."""

from typing import Literal

from pydantic import JsonValue

from judges.values import Text, Value

# A broken reply was paid for, but the provider says that it is no answer.
Stop = Literal["finished", "cut-off", "refused", "broken"]


class Message(Value):
    role: Literal["user", "assistant"]
    text: Text


class Request(Value):
    model: str  # always `provider:model`
    system: Text
    messages: tuple[Message, ...]
    max_tokens: int
    reply_schema: dict[str, JsonValue] | None = None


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
