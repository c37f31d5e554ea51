"""A writer generates one reply: free text, or JSON whose skeleton is fixed by a schema."""

import json
import math
from contextlib import suppress

from evals.providers.errors import ProviderError
from evals.providers.local.batcher import Batcher, Job
from evals.providers.local.chatml import TURN_END, ChatML, Tokens
from evals.providers.messages import Stop
from evals.providers.schemas import Schema

MAX_STRING_TOKENS = 64  # a tiny model can ramble without ever closing its quote
MAX_NUMBER_OPTIONS = 1001


class _OutOfTokens(Exception):
    pass


class Writer:
    def __init__(
        self, batcher: Batcher, chat: ChatML, system: Tokens, prompt: Tokens, limit: int
    ) -> None:
        self._batcher = batcher
        self._chat = chat
        self._system = system
        self._prompt = prompt
        self._limit = limit
        self.tokens: list[str] = []

    def write_text(self) -> Stop:
        self.tokens = self._batcher.run(Job(self._system, self._prompt, self._limit)).tokens
        return "finished" if self.tokens[-1] == TURN_END else "cut-off"

    def write_object(self, schema: Schema) -> Stop:
        """Write a JSON object. Names and punctuation are forced; every value is the model's own."""
        if not schema.get("properties"):
            raise ProviderError("The local model can only fill in a JSON object's fields.")
        options = {name: _options(name, field) for name, field in schema["properties"].items()}
        with suppress(_OutOfTokens):
            self._append(self._chat.encode("{"))
            for place, (name, values) in enumerate(options.items(), start=1):
                self._append(self._chat.encode(f"\n  {json.dumps(name)}:"))
                closer = "," if place < len(options) else "\n}"
                if values is None:
                    self._write_string(closer)
                else:
                    self._choose([f" {json.dumps(value)}{closer}" for value in values])
            return "finished"
        return "cut-off"

    def _write_string(self, closer: str) -> None:
        self._append(self._chat.encode(' "'))
        job = self._job(min(MAX_STRING_TOKENS, self._limit - len(self.tokens)))
        job.ends = lambda token: '"' in self._chat.decode([token])
        text = self._chat.decode(self._batcher.run(job).tokens).partition('"')[0]
        escaped = json.dumps(text, ensure_ascii=False)[1:]
        self._append(self._chat.encode(escaped + closer))

    def _choose(self, spellings: list[str]) -> None:
        """Follow the likeliest token that still spells an option, asking only where they part."""
        options = {self._chat.encode(spelling) for spelling in spellings}
        while len(options) > 1:
            token = self._likeliest({option[0] for option in options})
            self._append((token,))
            options = {option[1:] for option in options if option[0] == token}
        self._append(options.pop())

    def _likeliest(self, tokens: set[str]) -> str:
        if len(tokens) == 1:
            return tokens.pop()
        job = self._job(1)
        job.wants_logits = True
        logits = self._batcher.run(job).logits
        assert logits is not None
        return max(tokens, key=lambda token: logits[self._chat.ids[token]])

    def _job(self, limit: int) -> Job:
        return Job((*self._system, *self._prompt), tuple(self.tokens), limit)

    def _append(self, tokens: Tokens) -> None:
        self.tokens += tokens
        if len(self.tokens) > self._limit:
            del self.tokens[self._limit :]
            raise _OutOfTokens


def _options(name: str, field: Schema) -> list[object] | None:
    """Give the values that a field may take, or None for any string."""
    if "enum" in field:
        return list(field["enum"])
    kind = field.get("type")
    if kind == "string":
        return None
    if kind == "boolean":
        return [True, False]
    if kind in ("integer", "number") and {"minimum", "maximum"} <= field.keys():
        numbers = range(math.ceil(field["minimum"]), math.floor(field["maximum"]) + 1)
        if 0 < len(numbers) <= MAX_NUMBER_OPTIONS:
            return list(numbers)
    raise ProviderError(
        f"The local model cannot fill in the field {name!r}: it writes only strings, choices "
        "and whole numbers within bounds. Use a hosted model."
    )
