"""From a multipart request to a run or a batch, exactly once."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.http import HttpRequest
from ninja import Status
from ninja.responses import codes_4xx
from pydantic import TypeAdapter, ValidationError

from evals import services
from evals.batches.plan import CHANGES_BRANCH
from evals.engine.transactions import engine_transaction
from evals.formats.bundle import Bundle
from evals.formats.findings import InputError
from evals.models import Batch, Job, Run
from evals.plans.options import OptionError, Options, for_one_model
from evals.plans.work import Work
from evals.services import Origin
from skilleval_web.api.base import ApiError, token_of
from skilleval_web.api.callbacks import check_address
from skilleval_web.api.models import Submission, queue_if_ended
from skilleval_web.api.schemas import Accepted, AcceptedRun, Errors, Estimated, run_entry
from skilleval_web.links import absolute, path_of
from skilleval_web.uploads import bundle_of

Reading = TypeVar("Reading")

KEY_HEADER = "Idempotency-Key"
LONGEST_KEY = 255
_COMMON = {
    "commit": "Recorded with the run.",
    "branch": "Recorded with the run. Only a main branch sets a skill's standing.",
    "callback_url": "Gets a signed POST when the work ends.",
    "estimate_only": "If true, nothing is started.",
}


@dataclass(frozen=True)
class Form:
    """A route's fields, each with its description."""

    files: Mapping[str, str]
    texts: Mapping[str, str] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    # Those of a run's options that it heeds.
    options: Collection[str] = tuple(Options.model_fields)
    accepted: type[Accepted] = AcceptedRun

    @property
    def fields(self) -> dict[str, Any]:
        binary = {"type": "string", "format": "binary"}
        options = Options.model_json_schema()
        shapes = options["properties"] | {"gate": options["$defs"]["Gate"]}
        return {
            **{name: binary | {"description": text} for name, text in self.files.items()},
            **{name: shapes[name] for name in self.options},
            **{
                k: {"type": "string", "description": v}
                for k, v in {**self.texts, **_COMMON}.items()
            },
        }

    @property
    def route(self) -> dict[str, Any]:
        schema = {"type": "object", "required": list(self.required), "properties": self.fields}
        return {
            "response": {202: self.accepted, 200: Estimated, codes_4xx: Errors},
            "openapi_extra": {
                "parameters": [{"in": "header", "name": KEY_HEADER, "schema": {"type": "string"}}],
                "requestBody": {"content": {"multipart/form-data": {"schema": schema}}},
            },
        }


@dataclass(frozen=True)
class Posted:
    request: HttpRequest

    def text(self, name: str) -> str:
        return self.request.POST.get(name, "")

    def value(self, name: str, shape: Any, default: Reading) -> Reading:
        adapter: TypeAdapter[Reading] = TypeAdapter(shape)
        try:
            return adapter.validate_python(self.text(name)) if self.text(name) else default
        except ValidationError as error:
            raise OptionError(name, f"{error.errors()[0]['msg']}.") from error

    def file(self, name: str, read: Callable[[Bundle], Reading]) -> Reading | None:
        with blamed_on(name):
            files = self.request.FILES.getlist(name)
            return read(bundle_of(files)) if files else None

    @property
    def options_for_each_model(self) -> list[Options]:
        given = {name: self.text(name) for name in Options.model_fields}
        return Options.for_each_model(given, self.request.POST.getlist("model"))

    @property
    def options(self) -> Options:
        return for_one_model(self.options_for_each_model)


def accept(request: HttpRequest, form: Form, plan: Callable[[Posted], Work]) -> object:
    _check_names(request, form)
    posted = Posted(request)
    work = plan(posted)
    services.check(work)
    preview = services.preview(work)
    warnings, likely = preview.warnings, preview.estimate
    if posted.value("estimate_only", bool, False):
        cost = None if likely.cost is None else float(likely.cost)
        return Estimated(warnings=warnings, estimate=str(likely), calls=likely.calls, cost=cost)
    started = _start_once(posted, work)
    url = absolute(path_of(started), request)
    fields = run_entry(started, url).model_dump() if isinstance(started, Run) else {}
    fields |= {"id": started.id, "status": started.status, "started_by": started.started_by}
    fields |= {"url": url, "warnings": warnings, "estimate": str(likely)}
    return Status(202, form.accepted.model_validate(fields))


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ApiError(422, name, *map(str, error.errors)) from error


@engine_transaction
def _start_once(posted: Posted, work: Work) -> Job:
    request = posted.request
    commit, branch, callback_url = map(posted.text, ("commit", "branch", "callback_url"))
    if "base" in request.FILES:
        branch = branch or CHANGES_BRANCH
    if callback_url:
        check_address(callback_url)
    key, token = request.headers.get(KEY_HEADER, ""), token_of(request)
    if len(key) > LONGEST_KEY or not key.isprintable():
        raise OptionError(KEY_HEADER, f"Give at most {LONGEST_KEY} printable characters.")
    asked = json.dumps([work.identity(), commit, branch, callback_url])
    fingerprint = hashlib.sha256(asked.encode()).hexdigest()
    if key and (earlier := Submission.objects.filter(token=token, idempotency_key=key).first()):
        if earlier.fingerprint != fingerprint:
            raise ApiError(409, KEY_HEADER, "This key was used for another request; use a new one.")
        return earlier.job
    origin = Origin(started_by=token.person, commit=commit, branch=branch, from_ci=True)
    started = services.submit(work, origin)
    submission = Submission.objects.create(
        run=started if isinstance(started, Run) else None,
        batch=started if isinstance(started, Batch) else None,
        token=token,
        idempotency_key=key,
        fingerprint=fingerprint,
        callback_url=callback_url,
        page_url=absolute(path_of(started), request),
    )
    # Work that needs no call has ended already.
    queue_if_ended(submission)
    return started


def _check_names(request: HttpRequest, form: Form) -> None:
    """A misspelt gate must not pass for no gate."""
    known = [*form.files, *form.options, *form.texts, *_COMMON]
    for name in (*request.POST, *request.FILES):
        if name not in known:
            raise OptionError(name, f"There is no such field. They are: {', '.join(known)}.")
        if (name in form.files) != (name in request.FILES):
            how = f"as a file, as in curl -F {name}=@PATH" if name in form.files else "as text"
            raise OptionError(name, f"Send it {how}.")
    for name in form.required:
        if name not in request.FILES and not request.POST.get(name):
            about = {**form.files, **form.texts}.get(name, "")
            raise OptionError(name, f"Send it, as multipart/form-data. {about}".strip())
