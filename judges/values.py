"""Text that is safe to keep and show, and the base of every value stored as JSON."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Also replace what a terminal would obey, or XML refuse."""
    return _CONTROL.sub("\ufffd", storable(text).replace("\r\n", "\n"))


Text = Annotated[str, BeforeValidator(lambda raw: storable(raw) if isinstance(raw, str) else raw)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)
