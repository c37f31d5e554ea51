"""From a multipart request to a run, exactly once."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest

from evals.engine.database import exclusively
from evals.engine.starting import Origin
from evals.formats.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.skill import read_skill
from evals.models import Run
from evals.plans.comparison import Comparison, read_comparison
from evals.plans.options import OptionError, Options
from skilleval_web import submitting
from skilleval_web.api.base import RefusalError, token_of
from skilleval_web.api.callbacks import check_address
from skilleval_web.api.models import Submission
from skilleval_web.links import run_page
from skilleval_web.uploads import bundle_of

KEY_HEADER = "Idempotency-Key"
LONGEST_KEY = 255
_FILES = {
    "skill": "A zip or a SKILL.md.",
    "suite": "A file or a zip. Default: the one in the skill's zip.",
    "baseline": "A skill to compare with. Default: no skill.",
}
_EXTRAS = ("commit", "branch", "callback_url")
_FIELDS = {
    **{k: {"type": "string", "format": "binary", "description": v} for k, v in _FILES.items()},
    **Options.model_json_schema()["properties"],
    **{name: {"type": "string"} for name in _EXTRAS},
}
FORM = {
    "parameters": [{"in": "header", "name": KEY_HEADER, "schema": {"type": "string"}}],
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "required": ["skill"], "properties": _FIELDS}
            }
        },
    },
}


def accept(request: HttpRequest) -> tuple[Run, list[str]]:
    """The run, and any warnings about its files."""
    _check_names(request)
    fields = {name: request.POST.get(name, "") for name in request.POST}
    commit, branch, callback_url = (fields.pop(name, "") for name in _EXTRAS)
    options, comparison = Options.read(fields), _comparison(request)
    if callback_url:
        check_address(callback_url)
    key = request.headers.get(KEY_HEADER, "")
    if len(key) > LONGEST_KEY or not key.isprintable():
        raise OptionError(KEY_HEADER, f"Give at most {LONGEST_KEY} printable characters.")
    asked = [comparison.digests, options.model_dump(), commit, branch, callback_url]
    submission = Submission(
        token=token_of(request),
        idempotency_key=key,
        fingerprint=hashlib.sha256(json.dumps(asked).encode()).hexdigest(),
        callback_url=callback_url,
    )
    origin = Origin(started_by=submission.token.person, commit=commit, branch=branch)

    @exclusively
    def start_once() -> Run:
        if earlier := _earlier(submission):
            return earlier
        submission.run = submitting.submit(comparison, options, origin)
        submission.page_url = run_page(submission.run.id, request)
        submission.save()
        return submission.run

    return start_once(), [str(warning) for warning in comparison.warnings]


def _earlier(submission: Submission) -> Run | None:
    same_key = Submission.objects.filter(
        token=submission.token, idempotency_key=submission.idempotency_key
    )
    if not (submission.idempotency_key and (earlier := same_key.first())):
        return None
    if earlier.fingerprint != submission.fingerprint:
        raise RefusalError(409, KEY_HEADER, "This key was used for another request; use a new one.")
    return earlier.run


def _check_names(request: HttpRequest) -> None:
    """A misspelt gate must not pass for no gate."""
    for name in (*request.POST, *request.FILES):
        if name not in _FIELDS:
            raise OptionError(name, f"There is no such field. They are: {', '.join(_FIELDS)}.")
        if (name in _FILES) != (name in request.FILES):
            how = f"as a file, as in curl -F {name}=@PATH" if name in _FILES else "as text"
            raise OptionError(name, f"Send it {how}.")
    if "skill" not in request.FILES:
        raise OptionError("skill", "Send a zip or a SKILL.md, as multipart/form-data.")


def _comparison(request: HttpRequest) -> Comparison:
    bundles: dict[str, Bundle] = {}
    for name in _FILES:
        if files := request.FILES.getlist(name):
            with _blamed_on(name):
                bundles[name] = bundle_of(files)
                if name != "suite":
                    read_skill(bundles[name])
    with _blamed_on("suite"):
        return read_comparison(
            bundles["skill"], suite=bundles.get("suite"), baseline=bundles.get("baseline")
        )


@contextmanager
def _blamed_on(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise RefusalError(422, field, *map(str, error.errors)) from error
