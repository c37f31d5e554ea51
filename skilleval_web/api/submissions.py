"""A request's work is previewed, or started exactly once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps

from django.http import HttpRequest
from ninja import Status

from evals import services
from evals.documents import stable_hash
from evals.engine.runs.delays import Delays
from evals.formats.findings import InputError
from evals.models import Job, Run
from evals.plans.options import OptionError
from evals.plans.projects import project_named
from evals.plans.work import Work
from evals.services import Origin
from skilleval_web.api.base import ApiError, how_to_send_a_file, token_of
from skilleval_web.api.callbacks import check_address
from skilleval_web.api.forms import StartFields
from skilleval_web.api.models import Submission, queue_if_ended
from skilleval_web.api.schemas import Estimated, run_entry
from skilleval_web.links import absolute, path_of

KEY_HEADER = "Idempotency-Key"
LONGEST_KEY = 255


def only_known_fields(route: Callable[..., object]) -> Callable[..., object]:
    """Refuse what django-ninja would pass over, so that a misspelt gate does not pass for none."""

    @wraps(route)
    def checked(request: HttpRequest, fields: StartFields, **files: object) -> object:
        texts = type(fields).model_fields
        for name in (*request.POST, *request.FILES):
            if name not in texts and name not in files:
                known = ", ".join([*files, *texts])
                raise OptionError(name, f"There is no such field. They are: {known}.")
            if name in files and name not in request.FILES:
                raise OptionError(name, how_to_send_a_file(name))
            if name in texts and name in request.FILES:
                raise OptionError(name, "Send it as text.")
        return route(request, fields, **files)

    return checked


def accept(request: HttpRequest, fields: StartFields, work: Work) -> object:
    services.check(work)
    preview = services.preview(work, Origin(from_ci=True))
    likely = preview.estimate
    told = {"warnings": preview.warnings, "models": preview.models, "estimate": str(likely)}
    if fields.estimate_only:
        costs = {name: getattr(likely, name) for name in ("likely_cost", "most_cost", "cost")}
        return Estimated.model_validate(told | costs | {"calls": likely.calls})
    job = _start_once(request, fields, work)
    url = absolute(path_of(job), request)
    answer = run_entry(job, url, Delays()).model_dump() if isinstance(job, Run) else {}
    answer |= {"id": job.id, "status": job.status, "started_by": job.started_by, "url": url}
    return Status(202, answer | told)


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ApiError(422, name, *map(str, error.errors)) from error


class _RepeatedError(Exception):
    """An earlier request with the same key has started this work."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _start_once(request: HttpRequest, fields: StartFields, work: Work) -> Job:
    if fields.callback_url:
        check_address(fields.callback_url)
    key, token = request.headers.get(KEY_HEADER, ""), token_of(request)
    if len(key) > LONGEST_KEY or not key.isprintable():
        raise OptionError(KEY_HEADER, f"Give at most {LONGEST_KEY} printable characters.")
    project = project_named(fields.project)
    asked = [work.identity(), fields.commit, fields.branch, fields.callback_url, project]
    fingerprint = stable_hash(asked)

    def refuse_a_repeat() -> None:
        if key and (earlier := Submission.objects.filter(token=token, idempotency_key=key).first()):
            if earlier.fingerprint == fingerprint:
                raise _RepeatedError(earlier.job)
            raise ApiError(409, KEY_HEADER, "This key was used for another request; use a new one.")

    def record(job: Job) -> None:
        # Submissions start one at a time, so this finds a twin that was sent at the same moment.
        refuse_a_repeat()
        submission = Submission.objects.create(
            **{job.noun: job},
            token=token,
            idempotency_key=key,
            fingerprint=fingerprint,
            callback_url=fields.callback_url,
            page_url=absolute(path_of(job), request),
        )
        # A batch without a run has ended already.
        queue_if_ended(submission)

    origin = Origin(
        started_by=token.person,
        project=project,
        commit=fields.commit,
        branch=fields.branch,
        from_ci=True,
    )
    try:
        refuse_a_repeat()
        return services.submit(work, origin, then=record)
    except _RepeatedError as repeat:
        return repeat.job
