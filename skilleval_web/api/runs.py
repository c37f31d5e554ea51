"""Follow and steer runs and batches."""

from collections.abc import Callable, Iterable
from typing import Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja.pagination import paginate
from ninja.responses import codes_4xx

from evals import services
from evals.batches.report import build_report
from evals.engine.runs import control
from evals.engine.runs.delays import Delays
from evals.models import Batch, Job, Run
from evals.plans.options import Options
from judges.values import storable
from skilleval_web.accounts.access import View
from skilleval_web.api.base import api, token_of
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import (
    BatchDetail,
    Errors,
    RunDetail,
    RunEntry,
    detail_json,
    run_entry,
)
from skilleval_web.links import absolute, path_of
from skilleval_web.report_forms import rendered

Form = Literal["html", "json", "junit", "markdown", "text"]
CONTENT_TYPES = {
    "html": "text/html",
    "json": "application/json",
    "junit": "application/xml",
    "markdown": "text/markdown",
    "text": "text/plain",
}


def _entries(request: HttpRequest, runs: Iterable[Run]) -> list[RunEntry]:
    delays = Delays()
    return [run_entry(run, absolute(path_of(run), request), delays) for run in runs]


def _detail(request: HttpRequest, job: Job) -> HttpResponse:
    text = detail_json(job, absolute(path_of(job), request))
    return HttpResponse(text, content_type="application/json; charset=utf-8")


@api.get("/runs", response={200: list[RunEntry], codes_4xx: Errors})
@paginate(Paging, entries=_entries)
def list_runs(
    request: HttpRequest,
    skill: str | None = None,
    project: str | None = None,
    status: Run.Status | None = None,
) -> object:
    """The newest comes first."""
    runs = Run.objects.select_related("candidate__skill").order_by("-created_at")
    runs = runs.filter(candidate__skill__name=storable(skill)) if skill else runs
    runs = runs.filter(project=storable(project)) if project else runs
    return runs.filter(status=status) if status else runs


def _add_routes(prefix: str, model: type[Run] | type[Batch], shape: type) -> None:
    """A batch is followed and steered exactly as a run is."""
    noun = model.noun

    def route(method: str, verb: str, path: str = "") -> Callable[[View], View]:
        answers = {"response": {200: shape, codes_4xx: Errors}} if verb != "report" else {}
        return api.api_operation(
            [method],
            f"{prefix}/{{slug:id}}{path}",
            url_name=f"{verb}_{noun}",
            operation_id=f"{verb}_{noun}",
            summary=f"{verb.capitalize()} a {noun}",
            by_alias=True,
            exclude_unset=True,
            **answers,  # type: ignore[arg-type]
        )

    def find(job_id: str) -> Job:
        return get_object_or_404(model, pk=job_id)  # type: ignore[return-value]

    @route("GET", "get")
    def get(request: HttpRequest, id: str) -> object:
        """`report` is null until it is done."""
        return _detail(request, find(id))

    @route("GET", "report", "/report")
    def report(request: HttpRequest, id: str, format: Form = "json") -> HttpResponse:
        if not (job := find(id)).has_report:
            raise control.RunStateError(f"The {noun} is {job.status}, so it has no report.")
        text = rendered(job, build_report(job), format)
        return HttpResponse(text, content_type=f"{CONTENT_TYPES[format]}; charset=utf-8")

    @route("POST", "cancel", "/cancel")
    def cancel(request: HttpRequest, id: str) -> object:
        control.cancel(find(id), f"{token_of(request).person} cancelled it.")
        return get(request, id)

    @route("POST", "pause", "/pause")
    def pause(request: HttpRequest, id: str) -> object:
        """A run that has already stopped is left as it is."""
        control.pause(find(id), f"{token_of(request).person} paused it.")
        return get(request, id)

    @route("POST", "resume", "/resume")
    def resume(request: HttpRequest, id: str, max_cost: float | None = None) -> object:
        limit = Options.read({"max_cost": max_cost}).max_cost
        services.resume(find(id), limit, payer=_payer(request))
        return get(request, id)


@api.post(
    "/runs/{slug:id}/retry",
    response={200: RunDetail, codes_4xx: Errors},
    url_name="retry_run",
    operation_id="retry_run",
    summary="Retry a run's unscored pairs",
    by_alias=True,
)
def retry(request: HttpRequest, id: str) -> HttpResponse:
    """Only what failed is paid for again."""
    services.retry_unscored(run := get_object_or_404(Run, pk=id), payer=_payer(request))
    return _detail(request, run)


def _payer(request: HttpRequest) -> services.Payer:
    return services.Payer(token_of(request).person, from_ci=True)


_add_routes("/runs", Run, RunDetail)
_add_routes("/batches", Batch, BatchDetail)
