"""The buttons of a run or a batch."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from evals.engine import control
from evals.models import Batch, Run
from evals.plans.options import OptionError, Options
from skilleval_web import submitting
from skilleval_web.links import path_of


@require_POST
def steer(request: HttpRequest, work_id: str) -> HttpResponse:
    work = Run.objects.filter(pk=work_id).first() or Batch.objects.filter(pk=work_id).first()
    if work is None:
        raise Http404
    try:
        _do(request, work)
    except (control.RunStateError, OptionError) as error:
        messages.error(request, str(error))
    return redirect(path_of(work))


def _do(request: HttpRequest, work: Run | Batch) -> None:
    match request.POST.get("action"), work:
        case "cancel", _:
            control.cancel(work, f"{request.user} cancelled it.")
        case "resume", _:
            submitting.resume(
                work, Options.read({"max_cost": request.POST.get("max_cost")}).max_cost
            )
        case "retry", Run() as run:
            submitting.retry_unscored(run)
        case "add-rounds", Run() as run:
            submitting.add_rounds(
                run, Options.read({"runs": request.POST.get("rounds")}).first_rounds
            )
        case _:
            raise Http404
