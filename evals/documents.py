"""Every value that is stored as JSON is written, read and hashed in one way.

A stored document carries its version, so that later code can still read it. Its hash does not
change when its class gains an optional field, so that paid calls are still found.
"""

import hashlib
import json
import logging
from typing import Any, TypeVar

from pydantic import ValidationError

from judges.values import Value

Stored = TypeVar("Stored", bound=Value)

VERSION_KEY = "_version"

logger = logging.getLogger(__name__)


class UnreadableDocumentError(Exception):
    """A stored document is damaged, or was written by a newer skilleval."""


def dump(value: Value) -> dict[str, Any]:
    return {VERSION_KEY: _current_version(type(value)), **value.model_dump(mode="json")}


def load(shape: type[Stored], document: object) -> Stored:
    """Read a document of any version up to the current one. A field that is retired is ignored."""
    name = f"A stored {shape.__name__}"
    if not isinstance(document, dict):
        raise UnreadableDocumentError(f"{name} is damaged: it is no JSON object.")
    fields = dict(document)
    # A document that names no version is in its first.
    version = fields.pop(VERSION_KEY, 1)
    if version not in range(1, _current_version(shape) + 1):
        raise UnreadableDocumentError(f"{name} has version {version}. Upgrade skilleval.")
    try:
        for upgrade in shape.upgrades[version - 1 :]:
            fields = upgrade(fields)
        return shape.model_validate(fields, extra="ignore")
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise UnreadableDocumentError(f"{name} is damaged: {place}: {first['msg']}.") from error
    except (LookupError, TypeError, AttributeError) as error:
        raise UnreadableDocumentError(f"{name} is damaged: {error!r}.") from error


def load_if_readable(shape: type[Stored], document: object) -> Stored | None:
    """Read a document that the caller can do without."""
    try:
        return load(shape, document)
    except UnreadableDocumentError as error:
        logger.warning("%s It is passed over.", error)
        return None


def hashed_form(value: Value) -> dict[str, Any]:
    """Give the value as JSON data, without the fields that are at their defaults."""
    return value.model_dump(mode="json", exclude_defaults=True)


def stable_hash(data: object) -> str:
    """Hash JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _current_version(shape: type[Value]) -> int:
    return 1 + len(shape.upgrades)
