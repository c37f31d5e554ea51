"""The list of runs, and one run as it happens."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals.engine import control
from evals.models import Run
from evals.plans.options import OptionError
from evals.reports import sentences
from evals.reports.summary import Summary
from evals.reports.usage import progress
from skilleval_web import submitting

RUNS_PER_PAGE = 50


def run_list(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.select_related("candidate__skill", "baseline__skill").order_by("-created_at")
    page = Paginator(runs, RUNS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "runs/list.html", {"page": page})


def run_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    summary = Summary.of(run)
    context = {
        "run": run,
        "summary": summary,
        "progress": progress(run),
        "headline": sentences.headline(summary),
        "setup": sentences.setup(summary),
        "figures": sentences.figures(summary),
        "notes": sentences.notes(summary),
        "cost": sentences.cost(summary),
    }
    is_poll = "HX-Request" in request.headers
    return render(request, "runs/_live.html" if is_poll else "runs/run.html", context)


@require_POST
def resume(request: HttpRequest, run_id: str) -> HttpResponse:
    try:
        submitting.resume(get_object_or_404(Run, pk=run_id))
    except (control.RunStateError, OptionError) as error:
        messages.error(request, str(error))
    return redirect("run", run_id)


@require_POST
def cancel(request: HttpRequest, run_id: str) -> HttpResponse:
    try:
        control.cancel(get_object_or_404(Run, pk=run_id), f"{request.user} cancelled it.")
    except control.RunStateError as error:
        messages.error(request, str(error))
    return redirect("run", run_id)
