"""A conversation as Gemini's contents, and the tool calls in what it answers."""

from base64 import b64decode
from collections.abc import Iterator

from google.genai import types

from evals.providers.messages import Message, Request, ToolCall, ToolResult
from evals.providers.turns import arguments_of, as_text, has_words, made_up_id

_ROLES = {"user": "user", "assistant": "model"}


def contents_of(request: Request) -> Iterator[types.Content]:
    call_ids: set[str | None] = set()
    for turn in request.messages:
        if turn.echo:
            content = types.Content.model_validate_json(turn.echo)
        else:
            content = types.Content(role=_ROLES[turn.role], parts=list(_parts(turn, call_ids)))
        call_ids = {part.function_call.id for part in content.parts or () if part.function_call}
        yield content


def calls_in(parts: list[types.Part], request: Request) -> tuple[ToolCall, ...]:
    calls = [part.function_call for part in parts if part.function_call]
    return tuple(
        ToolCall(
            id=call.id or made_up_id(request, position),
            name=call.name or "",
            arguments=as_text(call.args or {}),
        )
        for position, call in enumerate(calls)
    )


def echo_of(parts: list[types.Part]) -> str:
    content = types.Content(role="model", parts=parts)
    return as_text(content.model_dump(mode="json", by_alias=True, exclude_none=True))


def _parts(turn: Message, call_ids: set[str | None]) -> Iterator[types.Part]:
    for result in turn.tool_results:
        yield types.Part(function_response=_response(result, call_ids))
    if has_words(turn):
        yield types.Part(text=turn.text)
    for image in turn.images:
        yield types.Part(text=image.caption)
        yield types.Part.from_bytes(data=b64decode(image.base64), mime_type=image.media_type)
    for call in turn.tool_calls:
        yield types.Part.from_function_call(name=call.name, args=arguments_of(call.arguments))


def _response(result: ToolResult, call_ids: set[str | None]) -> types.FunctionResponse:
    return types.FunctionResponse(
        id=result.call_id if result.call_id in call_ids else None,  # never one that we made up
        name=result.name,
        response={"error" if result.is_error else "output": result.text},
    )
