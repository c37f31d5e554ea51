"""Runs: the list, one run or batch as it happens, and two runs side by side."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.batches.report import BatchSummary, overview
from evals.kinds.comparison.history import comparisons, run_before
from evals.kinds.comparison.outlook import outlook
from evals.kinds.comparison.reviews import agreement
from evals.kinds.comparison.setup import Setup
from evals.kinds.comparison.summary import ComparisonSummary
from evals.kinds.comparison.task_changes import task_changes
from evals.kinds.table import report_of, summary_of
from evals.models import Batch, Run
from evals.plans.options import MOST_ROUNDS
from evals.reports.summary import ScoredSummary
from evals.reports.usage import JUDGE, progress
from judges.pairs import Side
from skilleval_web.pages.navigation import is_htmx, page_of, query_parameter

RUNS_TO_CHOOSE_FROM = 30
# With more tasks than this, the neutral ones are folded away.
UNFOLDED_TASKS = 12


def run_list(request: HttpRequest) -> HttpResponse:
    skill, status = query_parameter(request, "skill"), query_parameter(request, "status")
    runs = Run.objects.with_names()
    runs = runs.filter(candidate__skill__name=skill) if skill else runs
    runs = runs.filter(status=status) if status else runs
    context = {
        "page": page_of(request, runs.order_by("-created_at")),
        "skill": skill,
        "status": status,
        "statuses": Run.Status.choices,
    }
    return render(request, "runs/list.html", context)


def run_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(Run.objects.with_names(), pk=run_id)
    summary = summary_of(run)
    context = {
        "run": run,
        "summary": summary,
        "report": report_of(summary),
        "progress": progress(run.all_runs()),
        "cost_limit": run.max_cost,
        # A kind of run needs a template of its own only where its report's tables will not do.
        "body_templates": [f"runs/kinds/{run.kind}.html", "runs/kinds/default.html"],
        "has_evidence": isinstance(summary, ScoredSummary),
    }
    if isinstance(summary, ComparisonSummary):
        context |= _of_a_comparison(request, summary)
    return render(request, "runs/_live.html" if is_htmx(request) else "runs/run.html", context)


def batch_page(request: HttpRequest, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    summary = BatchSummary(batch)
    # The least finished run stands for the batch.
    state = next((run for run in summary.runs if run.status == summary.status), None)
    context = {
        "batch": batch,
        "state": state or {"status": summary.status},
        "cost_limit": state and state.max_cost,
        "report": overview(summary),
        "progress": progress(batch.all_runs()),
    }
    return render(request, "runs/_batch.html" if is_htmx(request) else "runs/batch.html", context)


def compare_runs(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(comparisons().with_names(), pk=run_id)
    others = comparisons().done().with_names().exclude(pk=run_id)
    of_the_skill = others.filter(candidate__skill__name=run.skill_name).order_by("-created_at")
    named = query_parameter(request, "with")
    other = others.filter(pk=named).first() if named else run_before(run)
    context = {"run": run, "choices": of_the_skill[:RUNS_TO_CHOOSE_FROM], "named": named}
    if other:
        before, after = ComparisonSummary.of(other), ComparisonSummary.of(run)
        differences = Setup.of(other).differences(Setup.of(run))
        context |= {
            "other": other,
            "sides": [("Before", other, report_of(before)), ("After", run, report_of(after))],
            "changes": task_changes(before, after),
            "differences": [difference.clause for difference in differences],
        }
    return render(request, "runs/compare.html", context)


def _of_a_comparison(request: HttpRequest, summary: ComparisonSummary) -> dict[str, object]:
    show = query_parameter(request, "show")
    # Rows must not move under someone who is reading them.
    is_steady = summary.run.is_active or "steady" in request.GET
    tasks = summary.scores.tasks if is_steady else summary.scores.tasks_worst_first
    rows = [(task, summary.grades.get(task.index)) for task in tasks if show in ("", task.status)]
    folds = not (is_steady or show) and len(rows) > UNFOLDED_TASKS
    names = {
        Side.BASELINE: summary.baseline_name,
        Side.CANDIDATE: summary.candidate_name,
        JUDGE: "Judge",
    }
    return {
        "show": show,
        "rows": [row for row in rows if not (folds and row[0].status == "neutral")],
        "folded": folds and summary.scores.counts["neutral"],
        "parties": [
            (name, summary.usage[key]) for key, name in names.items() if summary.usage[key].calls
        ],
        "more_rounds": _more_rounds(summary),
        "agreement": agreement(summary),
    }


def _more_rounds(summary: ComparisonSummary) -> dict[str, object] | None:
    """Offer as many rounds as would settle it, if a run may have that many."""
    found = outlook(summary) if summary.plan.takes_more_rounds else None
    if found and found.rounds and summary.rounds + found.rounds <= MOST_ROUNDS:
        return {"count": found.rounds, "cost": found.rounds_cost}
    return None
