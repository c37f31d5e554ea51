"""Start, follow and steer runs."""

from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status
from ninja.responses import codes_4xx

from evals.engine import control
from evals.models import Run
from evals.reports.formats import RENDERERS
from evals.reports.summary import Summary
from judges.values import storable
from skilleval_web import submitting
from skilleval_web.api import submissions
from skilleval_web.api.base import token_of
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import (
    AcceptedRun,
    Errors,
    Page,
    RunDetail,
    RunEntry,
    run_detail,
    run_entry,
)
from skilleval_web.links import run_page

CONTENT_TYPES = {
    "json": "application/json",
    "junit": "application/xml",
    "markdown": "text/markdown",
    "text": "text/plain",
}
_DETAIL: dict[str, Any] = {
    "response": {200: RunDetail, codes_4xx: Errors},
    "by_alias": True,
    "exclude_unset": True,
}

router = Router(tags=["runs"])


@router.post(
    "/runs", response={202: AcceptedRun, codes_4xx: Errors}, openapi_extra=submissions.FORM
)
def start_run(request: HttpRequest) -> object:
    run, warnings = submissions.accept(request)
    entry = run_entry(run, run_page(run.id, request))
    return Status(202, AcceptedRun(**entry.model_dump(), warnings=warnings))


@router.get("/runs", response={200: Page[RunEntry], codes_4xx: Errors})
def list_runs(
    request: HttpRequest,
    paging: Query[Paging],
    skill: str | None = None,
    status: Run.Status | None = None,
) -> object:
    """The newest first."""
    runs = Run.objects.comparisons().select_related("candidate__skill").order_by("-created_at")
    runs = runs.filter(candidate__skill__name=storable(skill)) if skill else runs
    runs = runs.filter(status=status) if status else runs
    return paging.page(runs, lambda run: run_entry(run, run_page(run.id, request)))


@router.get("/runs/{slug:run_id}", **_DETAIL)
def get_run(request: HttpRequest, run_id: str) -> RunDetail:
    """`report` is null until the run is done."""
    return run_detail(_run(run_id), run_page(run_id, request))


@router.get("/runs/{slug:run_id}/report")
def get_report(
    request: HttpRequest, run_id: str, format: Literal["json", "junit", "markdown", "text"] = "json"
) -> HttpResponse:
    run = _run(run_id)
    if run.status != Run.Status.DONE:
        raise control.RunStateError(f"Run {run.id} is {run.status}, so it has no report.")
    text = RENDERERS[format](Summary.of(run))
    return HttpResponse(text, content_type=f"{CONTENT_TYPES[format]}; charset=utf-8")


@router.post("/runs/{slug:run_id}/cancel", **_DETAIL)
def cancel_run(request: HttpRequest, run_id: str) -> RunDetail:
    control.cancel(_run(run_id), f"{token_of(request).person} cancelled it.")
    return get_run(request, run_id)


@router.post("/runs/{slug:run_id}/pause", **_DETAIL)
def pause_run(request: HttpRequest, run_id: str) -> RunDetail:
    """Does nothing to a run that has already stopped."""
    control.pause(_run(run_id), f"{token_of(request).person} paused it.")
    return get_run(request, run_id)


@router.post("/runs/{slug:run_id}/resume", **_DETAIL)
def resume_run(request: HttpRequest, run_id: str) -> RunDetail:
    submitting.resume(_run(run_id))
    return get_run(request, run_id)


def _run(run_id: str) -> Run:
    return get_object_or_404(Run.objects.comparisons(), pk=run_id)
