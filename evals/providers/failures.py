"""The one place that sorts a failed call into an error class, and words it for a person."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from evals.providers.errors import FatalError, ProviderError, RejectedError, TransientError
from evals.providers.provider import TIMEOUT_VARIABLE, Provider
from evals.providers.rejection import Rejection
from judges.values import storable

MAX_QUOTE_CHARACTERS = 300
SHORTEST_SECRET = 5  # below this a key is a placeholder, and hiding it would garble the message

# A rate limit's prose may speak of quota too, so a 429 is told apart by its codes alone.
_QUOTA_CODES = re.compile(r"insufficient_quota|credit_balance|(spend|usage)_limit_|PerDay")
_QUOTA_WORDS = re.compile(r"credit balance|(usage|spend(ing)?) limit", re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)")
_UNKNOWN_MODEL = re.compile(r"model_not_found|invalid model|unexpected model name", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"prompt is too long|context_length_exceeded|exceeds the maximum number of tokens"
    r"|Request too large|exceeds the available context size|maximum context length"
)
_AGAINST_POLICY = re.compile(
    r"content[_ ](filter|policy|management)|usage polic|invalid_prompt|moderation|flagged"
    r"|_policy_violation|cyber_policy|bio_policy|content exists risk|data_inspection_failed",
    re.IGNORECASE,
)
# Ids, counts and times differ between rejections that have one cause.
_PARTICULARS = re.compile(r"\b(req|request|trace)[_-][A-Za-z0-9]{12,}|[\w-]*\d[\w-]*")


class Unreachable(Exception):
    """An adapter raises this from the SDK's error when no response came."""


class TimedOut(Exception):
    """An adapter raises this when the response took too long."""


@contextmanager
def explained(provider: Provider, model: str) -> Iterator[None]:
    """Turn what an adapter raises into a ProviderError. Causes are dropped: they may hold keys."""
    check_address = f" Check {provider.address_variable}." if provider.address() else ""
    try:
        yield
    except Rejection as rejection:
        raise _sorted(rejection, provider, model, check_address) from None
    except TimedOut:
        raise TransientError(
            f"{model} did not answer in time. To wait longer, raise {TIMEOUT_VARIABLE}."
        ) from None
    except Unreachable as error:
        reason = _quote(str(error), provider)
        raise TransientError(f"Could not reach {model}: {reason}.{check_address}") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # The SDKs hardly check a 200, so a proxy's page or a missing field surfaces as these.
        reason = _quote(f"{type(error).__name__}: {error}", provider)
        raise TransientError(
            f"{model} sent a reply that could not be read ({reason}).{check_address}"
        ) from None


def _sorted(
    rejection: Rejection, provider: Provider, model: str, check_address: str
) -> ProviderError:
    status, words, codes = rejection.status, rejection.words, rejection.codes
    said = f"{model} answered HTTP {status}: {_quote(words, provider)}."
    evidence = f"{codes} {words}"

    if status in {408, 409} or status >= 500:
        return TransientError(said, retry_after=rejection.retry_after)
    if (
        status == 402
        or _QUOTA_CODES.search(codes)
        or (status == 400 and _QUOTA_WORDS.search(words))
    ):
        return FatalError(f"{said} The quota is used up: add credit or raise the limit.")
    if status == 413 or _TOO_LONG.search(evidence):
        return ProviderError(f"{said} The request is too long: shorten the task or the skill.")
    if status == 429:
        return TransientError(
            f"{said} If this lasts, lower the concurrency.",
            retry_after=rejection.retry_after,
            rate_limited=True,
        )
    if status == 404 or _UNKNOWN_MODEL.search(evidence):
        return FatalError(f"{said} Check the model's name.{check_address}")
    if status in {401, 403} or _BAD_KEY.search(evidence):
        variable = provider.key_variable() or " or ".join(provider.key_variables)
        return FatalError(f"{said} Check the key in {variable}.")
    if "FAILED_PRECONDITION" in codes:  # Gemini: no billing, or no service in this country
        return FatalError(said)
    if _AGAINST_POLICY.search(evidence):
        return ProviderError(said)
    reason = _quote(_PARTICULARS.sub("#", _without_keys(evidence, provider)), provider)
    return RejectedError(said, status=status, reason=reason)


def _without_keys(words: str, provider: Provider) -> str:
    for variable in provider.key_variables:
        key = os.environ.get(variable, "").strip()
        if len(key) >= SHORTEST_SECRET:
            words = words.replace(key, "[key]")
    return words


def _quote(words: str, provider: Provider) -> str:
    """Put another's words on one short line. Keys are hidden first, as a cut could halve one."""
    words = _without_keys(words, provider)
    line = "".join(filter(str.isprintable, " ".join(storable(words).split()))).rstrip(".")
    if len(line) > MAX_QUOTE_CHARACTERS:
        return line[:MAX_QUOTE_CHARACTERS] + "…"
    return line or "no reason given"
