"""The base of every value that is stored as JSON."""

import re
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


Text = Annotated[str, BeforeValidator(lambda raw: storable(raw) if isinstance(raw, str) else raw)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True)
