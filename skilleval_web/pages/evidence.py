"""One pair of a run: what was sent, both answers with their work, the checks and the judgements."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.kinds.comparison.grades import grade_of
from evals.models import Run
from evals.plans.scored_plan import ScoredPlan
from evals.plans.scores import TaskResult
from evals.reports.breakdown import telling_pair
from evals.reports.evidence.lookup import pairs_of_task
from evals.reports.evidence.pair import PairEvidence
from skilleval_web import downloads
from skilleval_web.pages.exchanges import with_exchanges
from skilleval_web.pages.file_rows import FileRows
from skilleval_web.pages.navigation import is_htmx, query_parameter


def evidence_page(request: HttpRequest, run_id: str, task_index: int) -> HttpResponse:
    run = scored_run_or_404(run_id)
    plan = run.scored_plan
    if not (pairs := pairs_of_task(run, task_index)):
        raise Http404
    regular = [each for each in pairs if each.round <= run.rounds]
    task = pairs[0].task
    is_broken = task.id in run.broken_tasks
    extra = [each for each in pairs if each.round > run.rounds]
    result = TaskResult(
        task_index, task, regular, run.rounds, plan.scale, len(plan.tasks), extra, is_broken
    )
    named = (each for each in pairs if str(each.round) == query_parameter(request, "round"))
    pair = next(named, None) or telling_pair(result) or pairs[0]
    grade = grade_of(plan, result)
    evidence = PairEvidence.read(run, pair)
    shown = with_exchanges(evidence.steps)
    context = {
        "run": run,
        "result": result,
        "pairs": pairs,
        "pair": pair,
        "grade": grade,
        "lines": grade and [*grade.dimensions, grade.total],
        "answers": shown[: len(evidence.arms)],
        "judgements": [] if evidence.is_pruned else shown[len(evidence.arms) :],
        "files": FileRows.of(
            [(arm, arm.files) for arm in evidence.arms.values()], is_whole="files" in request.GET
        ),
        "judgement_template": f"runs/judgements/{plan.scorer.name}.html",
        "is_pruned": evidence.is_pruned,
        "is_inline": is_htmx(request),
    }
    return render(
        request, "runs/_evidence.html" if is_htmx(request) else "runs/evidence.html", context
    )


def download(
    request: HttpRequest, run_id: str, task_index: int, round: int, side: str, number: int
) -> HttpResponse:
    return downloads.made_file(run_id, task_index, round, side, number)


def scored_run_or_404(run_id: str) -> Run:
    run = get_object_or_404(Run.objects.with_names(), pk=run_id)
    if not isinstance(run.plan, ScoredPlan):
        raise Http404
    return run
