"""Field types that the file formats share."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from evals.formats.limits import MAX_NAME_CHARS
from judges.values import storable


def _storable(raw: Any) -> Any:
    return storable(raw) if isinstance(raw, str) else raw


def _not_boolean(raw: Any) -> Any:
    if isinstance(raw, bool):
        raise ValueError("It should be a number")
    return raw


def _no_separator(raw: Any) -> Any:
    # pydantic would read 1.000 as one, where much of the world means a thousand.
    if isinstance(raw, str) and raw.endswith(".000"):
        raise ValueError("Write digits only, such as 1000")
    return _not_boolean(raw)


def listed(raw: Any) -> Any:
    """Wrap a single value in a list, since people write one where a list of one is meant."""
    return [raw] if isinstance(raw, str) else raw


def one_or_more(raw: Any) -> Any:
    """Do as `listed` does, for a list whose items may be sets of keys and values."""
    return [raw] if isinstance(raw, dict) else listed(raw)


Words = Annotated[str, StringConstraints(pattern=r"\S"), BeforeValidator(_storable)]
Sentences = Annotated[list[Words], BeforeValidator(listed)]
Name = Annotated[
    str,
    StringConstraints(pattern=r"\S", max_length=MAX_NAME_CHARS, strip_whitespace=True),
    BeforeValidator(_storable),
]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=0, le=10**9), BeforeValidator(_no_separator)]


class Entry(BaseModel, defer_build=True):
    """Part of a file as people write it. `Document.check_keys` deals with unknown keys."""

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, raw: Any) -> Any:
        if isinstance(raw, dict):
            return {key: value for key, value in raw.items() if value is not None}
        return raw


class ClosedEntry(Entry):
    """Its JSON Schema has an editor mark any other key."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})
