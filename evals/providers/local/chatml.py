"""This module turns conversations into tokens and back, in the ChatML format."""

from collections.abc import Iterable
from pathlib import Path

from tokenizers import Tokenizer

from evals.providers.messages import Message

TURN_START = "<|im_start|>"
TURN_END = "<|im_end|>"

Tokens = tuple[str, ...]


class ChatML:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self.ids = self._tokenizer.get_vocab()
        self.vocabulary = sorted(self.ids, key=self.ids.__getitem__)

    def encode(self, text: str) -> Tokens:
        """Tokenise text. Text that spells a special token stays text, so it cannot open a turn."""
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, truncation=None
        )
        return tuple(self.vocabulary[token_id] for token_id in encoding.ids)

    def decode(self, tokens: Iterable[str]) -> str:
        ids = [self.ids[token] for token in tokens if token in self.ids]
        return self._tokenizer.decode(ids, skip_special_tokens=True)

    def system(self, text: str) -> Tokens:
        return self._turn("system", text) if text else ()

    def conversation(self, messages: Iterable[Message]) -> Tokens:
        """Give the tokens of the turns so far, and of the opening of the model's own turn."""
        turns = (token for message in messages for token in self._turn(message.role, message.text))
        return (*turns, TURN_START, *self.encode("assistant\n"))

    def _turn(self, role: str, text: str) -> Tokens:
        return (TURN_START, *self.encode(f"{role}\n{text}"), TURN_END, *self.encode("\n"))
