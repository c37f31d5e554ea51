"""What the gateway does to a request, whichever provider's API it is written for.

Anything in the sandbox can send one, so only what is known to be harmless is let through.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar

from evals.documents import stable_hash
from evals.providers.messages import Json, Message, Relayed, Request, Tool
from evals.providers.registry import name_of
from judges.values import storable

# A provider explains the tools to its model, in a text that no request shows.
TOKENS_TO_EXPLAIN_TOOLS = 1000
# A small PDF can hold so many pages that only the model's context bounds its price. A
# reservation goes by that where it is known.
MOST_TOKENS_OF_A_DOCUMENT = 1_000_000


class RefusedError(Exception):
    """The message completes "The gateway refused a request that"."""


class Api(ABC):
    # This is a pattern for the path of a model's call.
    route: ClassVar[str]
    stream_type: ClassVar[str] = "text/event-stream"
    # This event tells a client that its reply is still coming.
    sign_of_life: ClassVar[str]
    headers: ClassVar[Collection[str]]
    # These name fields of a request. One that is not among `fields` is dropped.
    fields: ClassVar[Collection[str]]
    refused_fields: ClassVar[Collection[str]]
    limit_field: ClassVar[str]
    system_field: ClassVar[str]
    conversation_field: ClassVar[str]

    @abstractmethod
    def screened(self, body: Json) -> Json:
        """Take out what runs at the provider or is priced otherwise, or raise RefusedError."""

    @abstractmethod
    def media_tokens(self, body: Json) -> int:
        """Give the most that its images and documents can cost beyond their bytes."""

    @abstractmethod
    def comparable(self, body: Json) -> object:
        """Give it without what differs between two runs that do the same."""

    @abstractmethod
    def effort_of(self, body: Json) -> object:
        """Give the reasoning effort that it asks for, or None."""

    def is_a_call(self, path: str) -> bool:
        return bool(re.fullmatch(self.route, path))

    def fields_in(self, path: str) -> Json:
        """Give what the path says in place of the body."""
        return {}

    def on_the_wire(self, events: str) -> bytes:
        """Write server-sent events as the client expects a stream."""
        return events.encode()

    def read(
        self, path: str, sent: bytes, headers: Mapping[str, str], model: str, max_tokens: int
    ) -> Relayed:
        try:
            # JavaScript can cut a text between the halves of a character.
            text = storable(json.dumps(json.loads(sent), ensure_ascii=False, allow_nan=False))
            asked = json.loads(text) | self.fields_in(path)
            body = self.screened(self._within_limits(asked, model, max_tokens))
            passed = self.passed_headers(headers)
            if not all(value.isascii() and value.isprintable() for value in passed.values()):
                raise ValueError
            unseen = TOKENS_TO_EXPLAIN_TOOLS + min(
                self.media_tokens(body), MOST_TOKENS_OF_A_DOCUMENT
            )
            return Relayed(
                body=body,
                headers=passed,
                record=self._record(body, model),
                fingerprint=stable_hash([self.comparable(body), passed]),
                most_input_tokens=len(text.encode()) + unseen,
            )
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise RefusedError("is malformed") from error

    def passed_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        return only(dict(headers), self.headers)

    def _within_limits(self, body: Json, model: str, max_tokens: int) -> Json:
        """A subagent may name any model, and only the run's is allowed and priced."""
        if used := [name for name in self.refused_fields if body.get(name)]:
            raise RefusedError(f"uses `{used[0]}`, which reaches beyond the sandbox")
        limit = max(1, min(int(body.get(self.limit_field) or max_tokens), max_tokens))
        return only(body, self.fields) | {"model": name_of(model), self.limit_field: limit}

    def _record(self, body: Json, model: str) -> Request:
        return Request(
            model=model,
            system=_readable(body.get(self.system_field) or ""),
            messages=tuple(map(_as_message, body[self.conversation_field])),
            max_tokens=body[self.limit_field],
            tools=tuple(
                Tool(name=str(tool.get("name", "")), description=_readable(tool), parameters={})
                for tool in body.get("tools", ())
            ),
        )


def only(mapping: Json, keys: Collection[str]) -> Json:
    return {key: value for key, value in mapping.items() if key in keys}


def parts_of(content: Any) -> list[Json]:
    """Both APIs take a plain text wherever they take a list of parts."""
    return [] if content is None or isinstance(content, str) else list(content)


def without(value: Any, key: str) -> Any:
    match value:
        case dict():
            return {name: without(each, key) for name, each in value.items() if name != key}
        case list():
            return [without(each, key) for each in value]
    return value


def mappings_in(value: object) -> Iterator[Json]:
    match value:
        case dict():
            yield value
            yield from mappings_in(list(value.values()))
        case list():
            for each in value:
                yield from mappings_in(each)


def _as_message(item: Json) -> Message:
    """An item without a role is a tool's result, or else the model's own."""
    is_a_result = item.get("type", "").endswith("_output")
    role = item.get("role", "user" if is_a_result else "assistant")
    heading = "" if role in ("user", "assistant") else f"[{role}]\n"
    text = heading + _readable(item.get("content") or item.get("output") or item)
    return Message(role="assistant" if role == "assistant" else "user", text=text)


def _readable(content: Any) -> str:
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n".join(map(_readable, content))
    return json.dumps(without(content, "cache_control"), ensure_ascii=False)
