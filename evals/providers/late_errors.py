"""A gateway may have sent status 200 before the model behind it failed."""

from evals.providers.messages import Reply, Usage
from evals.providers.rejection import Rejection
from evals.providers.turns import as_text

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
}


def late_rejection(error: object) -> Rejection:
    """Give the rejection that this error would have been, had it come in time."""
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
