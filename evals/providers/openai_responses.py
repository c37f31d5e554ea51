"""OpenAI's Responses API, the only one on which its newer models both reason and call tools."""

import json
from collections.abc import Iterator

import openai
from openai.types.responses import (
    FunctionToolParam,
    Response,
    ResponseInputItemParam,
    ResponseTextConfigParam,
    ResponseUsage,
)

from evals.providers.failures import Unreachable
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
from evals.providers.openai_chat import OpenAIChat
from evals.providers.openai_client import cache_key, reported
from evals.providers.rejection import Rejection
from evals.providers.relay import post, receive
from evals.providers.schemas import portable
from evals.providers.turns import as_text, has_words

_INCOMPLETE: dict[str | None, Stop] = {"max_output_tokens": "cut-off", "content_filter": "refused"}
# A failed response comes with status 200; these codes are the ones worth another attempt.
_STATUS_OF_FAILURE = {"server_error": 500, "rate_limit_exceeded": 429}


class OpenAIResponses(OpenAIChat):
    """A request without tools stays on Chat Completions, which every gateway serves."""

    def send(self, request: Request) -> Reply:
        if not request.tools:
            return super().send(request)
        with reported():
            response = self._client.responses.create(
                model=self._name,
                max_output_tokens=request.max_tokens,
                instructions=request.system or openai.omit,
                input=[item for turn in request.messages for item in _items(turn)],
                tools=[_tool(tool) for tool in request.tools],
                text=_text_config(request) or openai.omit,
                prompt_cache_key=cache_key(request),
                store=False,
                include=["reasoning.encrypted_content"],
            )
        if response.error and (status := _STATUS_OF_FAILURE.get(response.error.code)):
            raise Rejection(status, as_text(response.error.to_dict()), {})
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
        if response.get("status") in ("completed", "incomplete"):
            return {"output": output} | {key: each for key, each in response.items() if each}
        error = response.get("error") or (event if event.get("type") == "error" else None)
        if error and not has_begun:
            raise Rejection(
                _STATUS_OF_FAILURE.get(error.get("code") or "", 400), as_text(error), {}
            )
    if not has_begun:
        raise Unreachable("the stream ended before its reply")
    return {"output": output}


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
