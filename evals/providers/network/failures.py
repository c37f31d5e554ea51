"""The one place that sorts a failed call into an error class, and words it for a person."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from socksio import SOCKSError

from evals.providers.errors import FatalError, ProviderError, RejectedError, TransientError
from evals.providers.messages import Request
from evals.providers.network.rejection import Rejection
from evals.providers.provider import WORKSPACE_VARIABLE, Provider
from evals.providers.settings import TIMEOUT_VARIABLE, setting, without_secrets
from judges.values import storable

MAX_QUOTE_CHARACTERS = 300

_PROXY_VARIABLES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_BEFORE_SENDING = (
    "ConnectError",
    "ConnectTimeout",
    "PoolTimeout",
    "ProxyError",
    "UnsupportedProtocol",
)
# A rate limit's prose may speak of quota too, so a 429 needs one of these codes or exact phrases.
_QUOTA = re.compile(r"insufficient_quota|credit_balance|(spend|usage)_limit_")
_QUOTA_PHRASES = re.compile(r"spend(ing)? cap\b|credits are depleted", re.IGNORECASE)
_QUOTA_WORDS = re.compile(r"credit balance|(usage|spend(ing)?) limit", re.IGNORECASE)
_DAILY_QUOTA = re.compile(r"PerDay|(requests|tokens|models)[ -]per[ -]day")
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)")
_NO_WORKSPACE = re.compile(r"anthropic-workspace-id|workspace \S* ?not found", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|invalid model|unexpected model name|model identifier is invalid"
    r"|with on-demand throughput",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"(prompt|Input) is too long|context_length_exceeded|exceeds the maximum number of tokens"
    r"|Request too large|exceeds the available context size|maximum context length"
)
_OVER_THE_MINUTE = re.compile(r"too large.* per min.*Limit (\d{1,12}), Requested (\d{1,12})")
_BAD_EFFORT = re.compile(
    r"effort|think(ing)?[._ ]?(level|budget|config|type|value|mode\.)|reasoning is mandatory"
    r"|support (thinking|reasoning)",
    re.IGNORECASE,
)
_BAD_LIMIT = re.compile(
    r"max_?(completion_|output_?)?tokens.*(>|too large|less than|range|at most)"
)
_AGAINST_POLICY = re.compile(
    r"content[_ ](filter|policy|management)|usage polic|invalid_prompt|moderation|flagged"
    r"|_policy_violation|cyber_policy|bio_policy|content exists risk|data_inspection_failed",
    re.IGNORECASE,
)
# Ids, counts and times differ between rejections that have one cause.
_PARTICULARS = re.compile(r"\b(req|request|trace)[_-][A-Za-z0-9]{12,}|\b(?=[\w-]{0,99}\d)[\w-]+")


class Unreachable(Exception):
    """An adapter raises this from the SDK's error when no response came."""


class TimedOut(Exception):
    """An adapter raises this when the response took too long."""


class ContextExceeded(Exception):
    """An adapter raises this when a server dropped part of a prompt, and answered anyway."""

    def __init__(self, context: int) -> None:
        super().__init__(f"its context of {context:,} tokens" if context else "its context")


class SignInFailed(Exception):
    """An adapter raises this from a cloud SDK's error when it has no usable credentials."""


@contextmanager
def explained(provider: Provider, request: Request) -> Iterator[None]:
    """Turn what an adapter raises into a ProviderError. Causes are dropped: they may hold keys."""
    model = request.model
    try:
        yield
    except Rejection as rejection:
        raise _sorted(rejection, provider, request) from None
    except TimedOut as error:
        raise TransientError(
            f"{model} did not answer in time. To wait longer, raise {TIMEOUT_VARIABLE}.",
            may_be_billed=_was_sent(error),
        ) from None
    except ContextExceeded as context:
        raise ProviderError(
            f"{model} ran out of {context}, so it may have lost the skill or the task. The reply "
            f"is not used: {provider.context_advice}"
        ) from None
    except SignInFailed as error:
        # The SDK's message is left out, as they may quote a credential that no variable holds.
        said = f"Could not sign in for {model} ({type(error.__cause__).__name__})."
        raise FatalError(f"{said} {provider.credentials_advice()}") from None
    except (Unreachable, SOCKSError) as error:
        raise _unreachable(error, provider, model) from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # The SDKs hardly check a 200, so a proxy's page or a missing field surfaces as these.
        reason = _quote(f"{type(error).__name__}: {error}", provider)
        raise TransientError(
            f"{model} sent a reply that could not be read ({reason}).{provider.address_advice()}",
            may_be_billed=True,
        ) from None


def _was_sent(error: BaseException | None) -> bool:
    """The SDKs use two HTTP libraries, which give their errors the same names."""
    if error is None:
        return True
    return type(error).__name__ not in _BEFORE_SENDING and _was_sent(error.__cause__)


def _unreachable(error: Exception, provider: Provider, model: str) -> ProviderError:
    reason = _quote(str(error), provider)
    said = f"Could not reach {model}: {reason}."
    if "CERTIFICATE_VERIFY_FAILED" in reason:
        return FatalError(f"{said} If a private CA signed it, name its file in SSL_CERT_FILE.")
    proxies = " and ".join(name for name in _PROXY_VARIABLES if setting(name, name.lower()))
    check_proxy = f" Check the proxy in {proxies}, and NO_PROXY." if proxies else ""
    return TransientError(
        f"{said}{provider.address_advice()}{check_proxy}",
        may_be_billed=not isinstance(error, SOCKSError) and _was_sent(error),
    )


def _sorted(rejection: Rejection, provider: Provider, request: Request) -> ProviderError:
    status, words, codes = rejection.status, rejection.words, rejection.codes
    said = f"{request.model} answered HTTP {status}: {_quote(words, provider)}."
    evidence = f"{codes} {words}"

    if status in {408, 409} or status >= 500:
        return TransientError(said, retry_after=rejection.retry_after)
    if advice := _quota_advice(rejection):
        return FatalError(f"{said} {advice}")
    if counts := _OVER_THE_MINUTE.search(words):
        return _over_the_minute(said, int(counts[1]), int(counts[2]), request.max_tokens)
    if status == 413 or _TOO_LONG.search(evidence):
        return ProviderError(f"{said} The request is too long: {provider.context_advice}")
    if status == 429:
        return TransientError(
            f"{said} If this lasts, lower the concurrency.",
            retry_after=rejection.retry_after,
            rate_limited=True,
        )
    if _NO_WORKSPACE.search(words):
        return FatalError(
            f"{said} Set {WORKSPACE_VARIABLE} to the id of a workspace that this key may use "
            "(wrkspc_…), or use a key that belongs to one workspace."
        )
    if status == 404 or _UNKNOWN_MODEL.search(evidence):
        return FatalError(f"{said} Check the model's name.{provider.address_advice()}")
    if status in {401, 403} or _BAD_KEY.search(evidence):
        return FatalError(f"{said} {provider.credentials_advice()}")
    if "FAILED_PRECONDITION" in codes:  # Gemini: no billing, or no service in this country
        return FatalError(said)
    if _AGAINST_POLICY.search(evidence):
        return ProviderError(said)
    if "/v1/responses" in words:
        said += " Its tools need the Responses API, which the providers openai and azure use."
        if setting(provider.version_variable):
            said += f" Unset {provider.version_variable}, which may name an API without it."
    elif request.effort and _BAD_EFFORT.search(evidence):
        return FatalError(
            f"{said} It does not take the reasoning effort '{request.effort}'. Start a new run "
            "with another, or leave the effort unset."
        )
    elif _BAD_LIMIT.search(words):
        said += f" Lower the output limit, which is {request.max_tokens:,} tokens."
    reason = _PARTICULARS.sub("#", _quote(evidence, provider, most=4 * MAX_QUOTE_CHARACTERS))
    return RejectedError(said, status=status, reason=reason[:MAX_QUOTE_CHARACTERS])


def _quota_advice(rejection: Rejection) -> str:
    status, words, codes = rejection.status, rejection.words, rejection.codes
    if _DAILY_QUOTA.search(f"{codes} {words}"):
        return "The day's quota is used up: wait until it is renewed, or raise the limit."
    if (
        status == 402
        or _QUOTA.search(codes)
        or _QUOTA_PHRASES.search(words)
        or (status == 400 and _QUOTA_WORDS.search(words))
    ):
        return "The quota is used up: add credit or raise the limit."
    return ""


def _over_the_minute(said: str, allowed: int, requested: int, output_limit: int) -> ProviderError:
    """Explain a request that is larger than a minute's tokens, so that waiting cannot help.

    The limit is not lowered for the user, as the arm with the skill would get the smaller one.
    """
    said += f" Your plan allows {allowed:,} tokens a minute"
    room = allowed - max(requested - output_limit, 0)
    if room <= 0:
        return ProviderError(f"{said}: shorten the task or the skill, or move to a higher plan.")
    # A limit that fills the minute by itself fails every call.
    kind = FatalError if output_limit >= allowed else ProviderError
    return kind(
        f"{said}, and the whole output limit of {output_limit:,} counts towards that. Start a new "
        f"run with an output limit of about {max(room // 2, 1):,}, for this model's answers and "
        "its judgements, or move to a higher plan."
    )


def _quote(words: str, provider: Provider, most: int = MAX_QUOTE_CHARACTERS) -> str:
    """Put a server's message on one short line. Keys are hidden first, as a cut could halve one."""
    words = without_secrets(words, provider.secrets())
    line = "".join(filter(str.isprintable, " ".join(storable(words).split()))).rstrip(".")
    if len(line) > most:
        return line[:most] + "…"
    return line or "no reason given"
