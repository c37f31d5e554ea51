"""Two runs side by side."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.kinds.comparison.history import comparisons, run_before
from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.kinds.comparison.setup import Setup
from evals.kinds.comparison.task_changes import task_changes
from evals.kinds.stored_reports import run_report
from evals.models import Run
from evals.models.runs import RunQuerySet
from skilleval_web.pages.navigation import query_parameter

RUNS_TO_CHOOSE_FROM = 30


def compare_runs(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(comparisons().with_names(), pk=run_id)
    others = comparisons().done().with_names().exclude(pk=run_id)
    named = query_parameter(request, "with")
    other = others.filter(pk=named).first() if named else run_before(run)
    choices = _choices(run, others, other)
    context: dict[str, object] = {"run": run, "other": other, "choices": choices, "named": named}
    if other:
        before, after = sorted((other, run), key=lambda each: each.created_at)
        differences = Setup.of(before).differences(Setup.of(after))
        context |= {
            "before": before,
            "after": after,
            "sides": [("Before", before, run_report(before)), ("After", after, run_report(after))],
            "changes": task_changes(ComparisonSummary.of(before), ComparisonSummary.of(after)),
            "differences": [difference.clause for difference in differences],
        }
    return render(request, "runs/compare.html", context)


def _choices(run: Run, others: RunQuerySet, chosen: Run | None) -> list[tuple[str, list[Run]]]:
    """Give the latest runs under their headings, and the chosen one however old it is."""
    assert run.candidate
    latest, skill = others.order_by("-created_at"), run.candidate.skill_id
    own = list(latest.filter(candidate__skill=skill)[:RUNS_TO_CHOOSE_FROM])
    rest = list(latest.exclude(candidate__skill=skill)[:RUNS_TO_CHOOSE_FROM])
    older = [chosen] if chosen and chosen not in own + rest else []
    groups = [("This skill", own), ("Other skills", rest), ("Older", older)]
    return [(heading, runs) for heading, runs in groups if runs]
