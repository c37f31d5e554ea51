"""The buttons of a run or a batch."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evals import services
from evals.engine.runs import control
from evals.models import Job, Run
from evals.models.runs import find_job
from evals.plans.options import OptionError, Options
from skilleval_web.links import path_of
from skilleval_web.pages.templatetags.wording import in_page_words, person


@require_POST
def steer(request: HttpRequest, work_id: str) -> HttpResponse:
    if (job := find_job(work_id)) is None:
        raise Http404
    try:
        _do(request, job)
    except (control.RunStateError, OptionError) as error:
        messages.error(request, in_page_words(str(error)))
    return redirect(path_of(job))


def _do(request: HttpRequest, job: Job) -> None:
    payer = services.Payer(request.user.get_username())
    match request.POST.get("action"), job:
        case "cancel", _:
            control.cancel(job, f"{person(request.user.get_username())} cancelled it.")
        case "resume", _:
            _refuse_if_stale(request, job)
            limit = _limit(request.POST.get("max_cost"))
            was_emptied = limit is None and "max_cost" in request.POST
            services.resume(job, limit, lifts_limit=was_emptied, payer=payer)
        case "retry", _:
            services.retry_unscored(job, payer=payer)
        case "add-rounds", Run() as run:
            _refuse_if_stale(request, job)
            count = Options.read({"runs": request.POST.get("rounds")}).first_rounds
            # Only a field that was emptied lifts the limit.
            limit = _limit(request.POST.get("max_cost", run.max_cost))
            services.add_rounds(run, count, limit, payer=payer)
        case _:
            raise Http404


def _refuse_if_stale(request: HttpRequest, job: Job) -> None:
    """An old page would buy rounds that somebody has bought since, or put their limit back."""
    run = job.leading_run()
    for field, changed in (("rounds", "its rounds have"), ("max_cost", "its cost limit has")):
        shown = request.POST.get(f"shown_{field}")
        if run and shown not in (None, str(getattr(run, field))):
            raise control.RunStateError(
                f"Nothing was started, because {changed} changed since that page was opened. "
                "This is how it stands now."
            )


def _limit(given: object) -> float | None:
    return Options.read({"max_cost": given}).max_cost
