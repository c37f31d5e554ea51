"""Anthropic's Messages API."""

import anthropic
from anthropic.types import Message, MessageParam, OutputConfigParam, TextBlockParam

from evals.providers.failures import TimedOut, Unreachable
from evals.providers.messages import Reply, Request, Stop, Usage
from evals.providers.provider import Connection
from evals.providers.rejection import Rejection
from evals.providers.schemas import portable

_STOPS: dict[str | None, Stop] = {
    "end_turn": "finished",
    "stop_sequence": "finished",
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "refusal": "refused",
}


class AnthropicMessages:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name = name
        self._messages = anthropic.Anthropic(
            api_key=connection.key,
            base_url=connection.address,
            timeout=connection.timeout_seconds,
            max_retries=0,
        ).messages

    def send(self, request: Request) -> Reply:
        try:
            message = self._messages.create(
                model=self._name,
                max_tokens=request.max_tokens,
                system=_cached_system(request) or anthropic.omit,
                messages=_turns(request),
                output_config=_output_config(request) or anthropic.omit,
            )
        except anthropic.APIStatusError as error:
            raise Rejection(
                error.status_code, error.response.text, error.response.headers
            ) from error
        except anthropic.APITimeoutError as error:
            raise TimedOut from error
        except anthropic.APIConnectionError as error:
            raise Unreachable(error.__cause__ or error) from error
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            stop=_STOPS.get(message.stop_reason, "broken"),
            usage=_usage(message),
        )


def _turns(request: Request) -> list[MessageParam]:
    return [
        {"role": "user", "content": turn.text}
        if turn.role == "user"
        else {"role": "assistant", "content": turn.text}
        for turn in request.messages
    ]


def _cached_system(request: Request) -> list[TextBlockParam]:
    """Every task of an arm repeats the system prompt, skill and all."""
    if not request.system.strip():
        return []
    return [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}]


def _output_config(request: Request) -> OutputConfigParam:
    if request.reply_schema is None:
        return {}
    schema = anthropic.transform_schema(portable(request.reply_schema))
    return {"format": {"type": "json_schema", "schema": schema}}


def _usage(message: Message) -> Usage | None:
    usage = message.usage
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Usage(
        input_tokens=usage.input_tokens + read + written,
        output_tokens=usage.output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
