"""The gateway's rules for Anthropic's Messages API."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, ClassVar

from evals.clients.gateway.api import (
    MOST_TOKENS_OF_A_DOCUMENT,
    Api,
    RefusedError,
    mappings_in,
    parts_of,
    without,
)
from evals.providers.messages import MOST_TOKENS_OF_AN_IMAGE, Json

_PLAIN_BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use", "tool_result")
_MEDIA_TOKENS = {"image": MOST_TOKENS_OF_AN_IMAGE, "document": MOST_TOKENS_OF_A_DOCUMENT}


class MessagesApi(Api):
    route = "/v1/messages"
    sign_of_life = "ping"
    headers: ClassVar[Collection[str]] = ("anthropic-beta",)
    fields: ClassVar[Collection[str]] = (
        *("model", "system", "messages", "stream", "tools", "tool_choice", "stop_sequences"),
        *("thinking", "output_config", "context_management", "cache_control"),
        *("temperature", "top_k", "top_p"),
    )
    refused_fields = ("mcp_servers", "container", "thread", "resumption")
    limit_field = "max_tokens"
    system_field = "system"
    conversation_field = "messages"

    def screened(self, body: Json) -> Json:
        for block in _blocks(body):
            if not _stays_inside(block):
                kind = str(block.get("type"))[:40]
                raise RefusedError(f"has a block of type `{kind}` that reaches beyond the sandbox")
        tools = body.get("tools") or []
        body["tools"] = [tool for tool in tools if _runs_in_the_client(tool)]
        if len(body["tools"]) < len(tools):
            body.pop("tool_choice", None)
        if management := body.get("context_management"):
            # Any other edit has the model write more than its usage says.
            edits = [edit for edit in management["edits"] if edit["type"].startswith("clear_")]
            body["context_management"] = {"edits": edits}
        for marked in mappings_in(body):
            # A cache that lasts longer costs more than the price that is booked.
            if isinstance(mark := marked.get("cache_control"), dict):
                mark.pop("ttl", None)
        return {name: value for name, value in body.items() if value != []}

    def media_tokens(self, body: Json) -> int:
        return sum(_MEDIA_TOKENS.get(block["type"], 0) for block in _blocks(body))

    def effort_of(self, body: Json) -> object:
        return (body.get("output_config") or {}).get("effort")

    def comparable(self, body: Json) -> object:
        return without(body, "cache_control")

    def passed_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        passed = super().passed_headers(headers).items()
        return {name: ",".join(usual_betas(betas.split(","))) for name, betas in passed}


def usual_betas(betas: Iterable[str]) -> list[str]:
    """A longer context than the model's listed one could cost more than is reserved."""
    return [each for each in betas if not each.strip().startswith("context-1m")]


def _blocks(body: Json) -> Iterator[Json]:
    for content in (body.get("system"), *(message["content"] for message in body["messages"])):
        yield from _blocks_in(content)


def _blocks_in(content: Any) -> Iterator[Json]:
    for block in parts_of(content):
        yield block
        yield from _blocks_in(block.get("content"))


def _stays_inside(block: Json) -> bool:
    match block:
        case {"type": "image" | "document", "source": source}:
            return source["type"] in ("base64", "text")
        case {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool}}:
            return _runs_in_the_client(tool)
        case {"type": "tool_addition" | "tool_removal", "tool": tool}:
            return bool(tool["type"] == "tool_reference")
    return block["type"] in (*_PLAIN_BLOCKS, "tool_reference")


def _runs_in_the_client(tool: Json) -> bool:
    return tool.get("type") in (None, "custom")
