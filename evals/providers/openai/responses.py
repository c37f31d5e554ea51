"""OpenAI's Responses API, the only one on which its newer models both reason and call tools."""

import json
from collections.abc import Iterator

import openai
from openai.types.responses import (
    FunctionToolParam,
    Response,
    ResponseInputItemParam,
    ResponseInputTextParam,
    ResponseTextConfigParam,
    ResponseUsage,
)

from evals.providers.features import Feature, Lacking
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
from evals.providers.network.failures import Unreachable
from evals.providers.network.rejection import failed_reply, late_rejection
from evals.providers.openai.chat import OpenAIChat
from evals.providers.openai.client import cache_key, reported
from evals.providers.relay import post, receive
from evals.providers.schemas import portable
from evals.providers.turns import as_text, has_words

_INCOMPLETE: dict[str | None, Stop] = {"max_output_tokens": "cut-off", "content_filter": "refused"}


class OpenAIResponses(OpenAIChat):
    """A request without tools stays on Chat Completions, which every gateway serves."""

    def _used(self, request: Request) -> list[Feature]:
        used = super()._used(request)
        return [*used, "responses"] if request.tools and not _echo_of(request) else used

    def _attempt(self, request: Request, lacking: Lacking) -> Reply:
        # A conversation stays on the API that began it. On Responses, a turn is a list of items.
        echo = _echo_of(request)
        is_on_responses = echo.startswith("[") if echo else "responses" not in lacking
        if not (request.tools and is_on_responses):
            return super()._attempt(request, lacking)
        items = [item for turn in request.messages for item in _items(turn)]
        # Instructions cannot hold a breakpoint, and a message can.
        is_marked = bool(request.system and self._mark(lacking))
        if is_marked:
            items.insert(0, _cached_system(request))
        has_cache_key = self._connection.dialect.cache_key
        with reported():
            response = self._client.responses.create(
                model=self._name,
                max_output_tokens=request.max_tokens,
                instructions=openai.omit if is_marked else request.system or openai.omit,
                input=items,
                tools=[_tool(tool) for tool in request.tools],
                text=_text_config(request) or openai.omit,
                reasoning={"effort": request.effort} if request.effort else openai.omit,
                prompt_cache_key=cache_key(request) if has_cache_key else openai.omit,
                store=False,
                include=["reasoning.encrypted_content"],
            )
        if error := response.to_dict(warnings=False).get("error"):
            return failed_reply(error, _usage(response.usage))
        return _reply(response)

    def relay(self, relayed: Relayed) -> Reply:
        with reported():
            response = post(self._client, "/responses", relayed)
        events, body = receive(response, relayed, self._connection)
        reply = _reply(Response.construct(**_assembled(events)))
        return reply.model_copy(update={"tool_calls": (), "echo": body})


def _assembled(events: list[Json]) -> Json:
    """Give the response, which has no status unless the stream came to its end."""
    output = [each["item"] for each in events if each.get("type") == "response.output_item.done"]
    has_begun = any(".output_item." in each.get("type", "") for each in events)
    for event in events:
        response = event.get("response", event)
        if error := response.get("error") or (event if event.get("type") == "error" else None):
            if has_begun:
                break
            raise late_rejection(error)
        if response.get("status") in ("completed", "incomplete"):
            return {"output": output} | {key: each for key, each in response.items() if each}
    if not has_begun:
        raise Unreachable("the stream ended before its reply")
    return {"output": output}


def _echo_of(request: Request) -> str:
    return next((turn.echo for turn in request.messages if turn.echo), "")


def _cached_system(request: Request) -> ResponseInputItemParam:
    text = ResponseInputTextParam(
        type="input_text", text=request.system, prompt_cache_breakpoint={"mode": "explicit"}
    )
    return {"role": "system", "content": [text]}


def _tool(tool: Tool) -> FunctionToolParam:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": dict(tool.parameters),
        "strict": False,  # strict would make every optional argument required
    }


def _items(turn: Message) -> Iterator[ResponseInputItemParam]:
    if turn.echo:
        yield from json.loads(turn.echo)
        return
    for result in turn.tool_results:
        yield {"type": "function_call_output", "call_id": result.call_id, "output": result.text}
    if has_words(turn):
        yield {"role": turn.role, "content": turn.text}
    for call in turn.tool_calls:
        yield {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }


def _text_config(request: Request) -> ResponseTextConfigParam:
    if request.reply_schema is None:
        return {}
    schema = portable(request.reply_schema)
    return {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}}


def _reply(response: Response) -> Reply:
    messages = [item for item in response.output if item.type == "message"]
    # Commentary is what the model says on the way, and no part of a final answer.
    answers = [message for message in messages if message.phase != "commentary"] or messages
    parts = [part for message in answers for part in message.content]
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    return Reply(
        text="".join(part.text for part in parts if part.type == "output_text") or refusal,
        stop="refused" if refusal else _stop(response),
        usage=_usage(response.usage),
        tool_calls=tuple(
            ToolCall(id=item.call_id, name=item.name, arguments=item.arguments)
            for item in response.output
            if item.type == "function_call"
        ),
        echo=as_text([item.to_dict(warnings=False) for item in response.output]),
        model=response.model or "",
    )


def _stop(response: Response) -> Stop:
    if response.status == "completed":
        return "finished"
    details = response.incomplete_details
    return _INCOMPLETE.get(details.reason if details else None, "broken")


def _usage(usage: ResponseUsage | None) -> Usage | None:
    if usage is None or usage.input_tokens is None or usage.output_tokens is None:
        return None
    details = usage.input_tokens_details
    return Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=(details.cached_tokens or 0) if details else 0,
        cache_write_tokens=(details.cache_write_tokens or 0) if details else 0,
    )
