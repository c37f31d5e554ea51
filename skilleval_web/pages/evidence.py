"""One task of a run: both answers, the judgements and the assertions, round by round."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.engine.results import answers_of, judgements_of
from evals.models import Pair, Run
from evals.plans.plan import Side


def task_page(request: HttpRequest, run_id: str, task_index: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if task_index >= len(run.plan.tasks):
        raise Http404
    pairs = run.pairs.filter(task_index=task_index).order_by("round").prefetch_related("steps")
    context = {"run": run, "task": run.plan.tasks[task_index], "rounds": map(_round, pairs)}
    return render(request, "runs/evidence.html", context)


def _round(pair: Pair) -> dict[str, object]:
    steps = pair.steps.all()
    answers = answers_of(steps)
    return {
        "pair": pair,
        "answers": [(side, answers.get(side)) for side in Side],
        "judgements": judgements_of(steps).items(),
    }
