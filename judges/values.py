"""Text that is safe to keep and show, and the base of every value stored as JSON."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x01-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def storable(text: str) -> str:
    """Replace NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Make text storable, and also replace what a terminal would obey or XML would refuse."""
    return _CONTROL.sub("\ufffd", storable(text).replace("\r\n", "\n"))


Text = Annotated[str, BeforeValidator(lambda raw: storable(raw) if isinstance(raw, str) else raw)]
# It is stored in order, so that equal sets are equal texts and are kept once.
TextSet = Annotated[frozenset[Text], PlainSerializer(lambda texts: sorted(texts), when_used="json")]

# An upgrade turns one version of a stored document into the next.
Upgrade = Callable[[dict[str, Any]], dict[str, Any]]


class Value(BaseModel):
    """A value never changes. `evals.documents` stores, loads and hashes it."""

    model_config = ConfigDict(frozen=True)

    # A value that is stored by itself has one of these for each version after its first.
    upgrades: ClassVar[tuple[Upgrade, ...]] = ()


def chosen_by_name(variants: Mapping[str, type[Value]]) -> BeforeValidator:
    """Read a field as the one of these classes that its stored `name` gives."""

    def read(stored: object) -> object:
        if isinstance(stored, dict) and stored.get("name") in variants:
            return variants[stored["name"]].model_validate(stored)
        if isinstance(stored, Value):
            return stored
        raise ValueError(f"its name is none of {', '.join(variants)}")

    return BeforeValidator(read)
