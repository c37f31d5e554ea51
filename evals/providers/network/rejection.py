"""An HTTP error response, read the same way whichever provider or proxy wrote it."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Self

from pydantic import JsonValue

from evals.providers.messages import Reply, Stop, Usage
from evals.providers.settings import without_secrets
from evals.providers.turns import as_text

if TYPE_CHECKING:
    import httpx2

_CODE_FIELDS = {"code", "error_code", "loc", "param", "quotaId", "reason", "status", "type"}
_WORD_FIELDS = {"detail", "error", "message", "Message", "msg", "status_msg"}
_CREDENTIAL_HEADERS = ("authorization", "x-amz-security-token")
_CUT_OFF = re.compile(r"Could not finish the message|max completion tokens reached")
# Groq checks what its model wrote, and answers 400 if that is not well formed.
_MALFORMED = re.compile(r"tool_use_failed|json_validate_failed|output_parse_failed")
_STATUS_OF_CODE = {
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "insufficient_quota": 429,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "api_error": 500,
    "server_error": 500,
    "timeout_error": 504,
    "overloaded_error": 529,
    # Bedrock ends a stream with these.
    "validationException": 400,
    "throttlingException": 429,
}


class Rejection(Exception):
    """An adapter raises this for an error status. Its `words` may still hold an API key."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str]) -> None:
        super().__init__(status)
        try:
            fields = list(_text_fields(json.loads(body)))
        except ValueError:
            fields = []
        self.status = status
        self.body = body
        self.words = next((text for name, text in fields if name in _WORD_FIELDS), body)
        # OpenRouter's own message says only that there was an error behind it.
        if upstream := dict(fields).get("raw"):
            self.words += f": {Rejection(status, upstream, {}).words}"
        self.codes = " ".join(text for name, text in fields if name in _CODE_FIELDS)
        # Gemini names its delay in the body, as "17s".
        delay_in_body = dict(fields).get("retryDelay", "").removesuffix("s")
        self.retry_after = _seconds(headers.get("retry-after") or delay_in_body)

    @classmethod
    def of(cls, response: "httpx2.Response") -> Self:
        body = without_secrets(response.text, tokens_sent_for(response))
        return cls(response.status_code, body, response.headers)

    @property
    def stop(self) -> Stop | None:
        """Say how the reply ended, if the fault is in what the model wrote and not the request."""
        if self.status != 400:
            return None
        if _CUT_OFF.search(self.body):
            return "cut-off"
        return "broken" if _MALFORMED.search(f"{self.codes} {self.words}") else None


def tokens_sent_for(response: "httpx2.Response") -> list[str]:
    """An SDK may have fetched these by itself, so that no variable holds them."""
    sent = response.request.headers
    return [sent.get(name, "").removeprefix("Bearer ") for name in _CREDENTIAL_HEADERS]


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


def late_rejection(error: object) -> Rejection:
    """Convert an error inside a 200, which a gateway sends before the model behind it fails."""
    fields = error if isinstance(error, dict) else {}
    codes = [str(fields.get(name)) for name in ("code", "status", "type")]
    numbers = [int(code) for code in codes if len(code) == 3 and code.isdecimal()]
    statuses = [number for number in numbers if 400 <= number < 600]
    statuses += [_STATUS_OF_CODE[code] for code in codes if code in _STATUS_OF_CODE]
    return Rejection(next(iter(statuses), 502), as_text({"error": error}), {})


def failed_reply(error: object, usage: Usage | None) -> Reply:
    """Raise the error, unless the model wrote something first. That is paid for, so it is kept."""
    if usage and usage.output_tokens:
        return Reply(text="", stop="broken", usage=usage)
    raise late_rejection(error)
