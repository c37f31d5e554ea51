"""The gateway's rules for OpenAI's Responses API."""

import json
import re
from collections.abc import Iterator

from evals.clients.gateway.api import (
    MOST_TOKENS_OF_A_DOCUMENT,
    Api,
    RefusedError,
    mappings_in,
    only,
)
from evals.providers.messages import MOST_TOKENS_OF_AN_IMAGE, Json

_MEDIA_TOKENS = {"input_image": MOST_TOKENS_OF_AN_IMAGE, "input_file": MOST_TOKENS_OF_A_DOCUMENT}
# Each of these names something that the provider has stored, or would fetch.
_REFERENCES = ("file_id", "file_url", "container_id", "server_url", "server_label")
# Codex tells its model how long each command took, and gives each output a random name.
_TIMINGS = re.compile(
    r'Wall time:? [\d.]+ seconds|Chunk ID: \w+|chunk_id\\*":\\*"\w+|wall_time_seconds\\*":[\d.e-]+'
)
_OF_THE_SESSION = ("prompt_cache_key", "client_metadata")


class ResponsesApi(Api):
    route = "/v1/responses"
    sign_of_life = "keepalive"
    headers = ("x-codex-beta-features", "x-openai-internal-codex-responses-lite")
    fields = (
        *("model", "instructions", "input", "stream", "tools", "tool_choice"),
        *("parallel_tool_calls", "reasoning", "include", "text", "temperature", "top_p"),
        *_OF_THE_SESSION,
    )
    refused_fields = ("previous_response_id", "conversation", "prompt", "background")
    limit_field = "max_output_tokens"
    system_field = "instructions"
    conversation_field = "input"

    def screened(self, body: Json) -> Json:
        if isinstance(body["input"], str):
            body["input"] = [{"role": "user", "content": body["input"]}]
        if any(map(_is_stored, body["input"])) or any(map(_reaches_out, _parts(body))):
            raise RefusedError("names an address or a stored item, beyond the sandbox")
        # An item of the conversation can offer tools too.
        for holder in (body, *body["input"]):
            if "tools" in holder:
                holder["tools"] = _own_tools(holder["tools"])
        if isinstance(choice := body.get("tool_choice"), dict) and not _own_tools([choice]):
            del body["tool_choice"]
        if body.get("reasoning"):
            body["reasoning"] = only(body["reasoning"], ("effort", "summary", "context"))
        return body | {"store": False}

    def media_tokens(self, body: Json) -> int:
        return sum(_MEDIA_TOKENS.get(part.get("type", ""), 0) for part in _parts(body))

    def effort_of(self, body: Json) -> object:
        return (body.get("reasoning") or {}).get("effort")

    def comparable(self, body: Json) -> object:
        items = [only(item, item.keys() - {"id"}) for item in body["input"]]
        settings = only(body, body.keys() - {"input", *_OF_THE_SESSION})
        return [settings, _TIMINGS.sub("", json.dumps(items, sort_keys=True))]


def _parts(body: Json) -> Iterator[Json]:
    """The schemas of tools are left out, as they may use any name."""
    return mappings_in([only(item, item.keys() - {"tools"}) for item in body["input"]])


def _is_stored(item: Json) -> bool:
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    return kind == "item_reference" or (kind == "reasoning" and not item.get("encrypted_content"))


def _reaches_out(part: Json) -> bool:
    address = part.get("image_url") or "data:"
    return any(part.get(key) for key in _REFERENCES) or not address.startswith("data:")


def _own_tools(tools: list[Json]) -> list[Json]:
    """Give the tools that run in the client."""
    own = []
    for tool in tools:
        match tool:
            case {"type": "namespace"}:
                own.append(tool | {"tools": _own_tools(tool["tools"])})
            case {"type": "function" | "custom"} | {"type": "tool_search", "execution": "client"}:
                own.append(tool)
    return own
