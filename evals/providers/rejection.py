"""An HTTP error response, read the same way whichever provider or proxy wrote it."""

import json
import math
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz

from pydantic import JsonValue

_CODE_FIELDS = {"code", "error_code", "quotaId", "reason", "status", "type"}


class Rejection(Exception):
    """An adapter raises this for an error status. Its `words` may still hold an API key."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        super().__init__(status)
        try:
            fields = list(_text_fields(json.loads(body)))
        except ValueError:
            fields = []
        self.status = status
        self.words = next((text for name, text in fields if name in {"message", "error"}), body)
        self.codes = " ".join(text for name, text in fields if name in _CODE_FIELDS)
        # Gemini names its delay in the body, as "17s".
        delay_in_body = dict(fields).get("retryDelay", "").removesuffix("s")
        self.retry_after = _seconds(headers.get("retry-after") or delay_in_body)


def _text_fields(value: JsonValue, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, child in value.items():
            yield from _text_fields(child, key)
    elif isinstance(value, list):
        for child in value:
            yield from _text_fields(child, name)


def _seconds(delay: str) -> float | None:
    """Read a delay given in seconds or as an HTTP date."""
    try:
        date = parsedate_tz(delay)
        seconds = mktime_tz(date) - time.time() if date else float(delay)
    except (ValueError, OverflowError):
        return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
