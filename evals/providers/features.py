"""Parts of a request that some servers lack, and that a call can do without.

No list could say which gateway lacks which, but a refusal is free and says so. The request is then
sent again without that part, and if that works, so are all later ones.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal

from evals.providers.messages import Reply, Request
from evals.providers.network.rejection import Rejection
from evals.providers.schemas import portable
from evals.providers.turns import arguments_of, as_text

# A server lacks "enforcement" if it accepts a schema and then ignores it.
Feature = Literal["schema", "enforcement", "json-mode", "cache-marks", "responses"]
Lacking = frozenset[Feature]

_NAMED_BY: dict[Feature, str] = {
    "schema": r"response_format|json.?schema|structured.?output|output_config(?!\.effort)",
    "json-mode": r"response_format|json.?(object|mode)|structured.?output",
    "cache-marks": r"cache_control|prompt_cache_breakpoint|prompt caching",
    "responses": r"api.version|operation is unsupported|not supported (by|in) (the )?Responses",
}


class Features:
    """What one model's server lacks is remembered for as long as the process lives."""

    def __init__(self, *known_to_lack: Feature) -> None:
        self._lacking: Lacking = frozenset(known_to_lack)

    def send(
        self, request: Request, attempt: Callable[[Lacking], Reply], used: Sequence[Feature]
    ) -> Reply:
        """Make the attempt, giving up what is refused of `used`, in that order."""
        lacking = self._lacking
        while True:
            try:
                reply = attempt(lacking)
            except Rejection as rejection:
                refused = [f for f in used if f not in lacking and _is_refused(f, rejection)]
                if not refused:
                    raise
                lacking |= {refused[0]}
            else:
                if _ignores_the_schema(request, reply):
                    lacking |= {"enforcement"}
                self._lacking |= lacking
                return reply


def system_of(request: Request, lacking: Lacking) -> str:
    """Give the system prompt, with the schema if the server will not hold the model to it."""
    if request.reply_schema is None or not lacking & {"schema", "enforcement"}:
        return request.system
    schema = as_text(portable(request.reply_schema))
    return f"{request.system}\n\nReply with one JSON object that fits this schema:\n{schema}"


def _is_refused(feature: Feature, rejection: Rejection) -> bool:
    if feature == "responses" and rejection.status in {404, 405, 501}:
        return True
    is_about_the_request = rejection.status in {400, 404, 422, 501} and not rejection.stop
    return is_about_the_request and bool(re.search(_NAMED_BY[feature], rejection.body, re.I))


def _ignores_the_schema(request: Request, reply: Reply) -> bool:
    if request.reply_schema is None or reply.stop != "finished" or reply.tool_calls:
        return False
    required = portable(request.reply_schema).get("required", ())
    return not set(required) <= set(arguments_of(reply.text))
