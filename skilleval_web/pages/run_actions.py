"""The buttons of a run or a batch."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evals import services
from evals.engine import control
from evals.models import Job, Run
from evals.models.runs import find_job
from evals.plans.options import OptionError, Options
from skilleval_web.links import path_of


@require_POST
def steer(request: HttpRequest, work_id: str) -> HttpResponse:
    if (job := find_job(work_id)) is None:
        raise Http404
    try:
        _do(request, job)
    except (control.RunStateError, OptionError) as error:
        messages.error(request, str(error))
    return redirect(path_of(job))


def _do(request: HttpRequest, job: Job) -> None:
    match request.POST.get("action"), job:
        case "cancel", _:
            control.cancel(job, f"{request.user} cancelled it.")
        case "resume", _:
            services.resume(job, Options.read({"max_cost": request.POST.get("max_cost")}).max_cost)
        case "retry", Run() as run:
            services.retry_unscored(run)
        case "add-rounds", Run() as run:
            services.add_rounds(
                run, Options.read({"runs": request.POST.get("rounds")}).first_rounds
            )
        case _:
            raise Http404
