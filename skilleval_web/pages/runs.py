"""Runs: the list, one run or batch as it happens, and two runs side by side."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.batches.report import BatchSummary, overview
from evals.models import Batch, Run
from evals.plans.options import MOST_ROUNDS
from evals.plans.plan import Kind, Side
from evals.reports.agreement import agreement
from evals.reports.changes import task_changes, unfairness
from evals.reports.outlook import outlook
from evals.reports.sheets import sheet_from
from evals.reports.summary import Summary
from evals.reports.usage import JUDGE, progress
from skilleval_web.pages.navigation import asked, page_of

RUNS_TO_CHOOSE_FROM = 30
# With more tasks than this, the neutral ones are folded away.
UNFOLDED_TASKS = 12


def run_list(request: HttpRequest) -> HttpResponse:
    runs, skill, status = (
        Run.objects.with_names(),
        asked(request, "skill"),
        asked(request, "status"),
    )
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
    run = _run(run_id)
    summary = Summary.of(run)
    context = {
        "run": run,
        "summary": summary,
        "sheet": sheet_from(summary),
        "progress": progress(run.all_runs()),
        "cost_limit": run.max_cost,
    }
    if run.kind in (Kind.COMPARISON, Kind.REMATCH):
        context |= _of_a_comparison(request, summary)
    return render(request, "runs/_live.html" if _is_a_poll(request) else "runs/run.html", context)


def batch_page(request: HttpRequest, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    summary = BatchSummary(batch)
    # The least finished run stands for the batch.
    state = next((run for run in summary.runs if run.status == summary.status), None)
    context = {
        "batch": batch,
        "state": state or {"status": summary.status},
        "cost_limit": state and state.max_cost,
        "sheet": overview(summary),
        "progress": progress(batch.all_runs()),
    }
    return render(
        request, "runs/_batch.html" if _is_a_poll(request) else "runs/batch.html", context
    )


def compare_runs(request: HttpRequest, run_id: str) -> HttpResponse:
    after = Summary.of(get_object_or_404(Run.objects.comparisons().with_names(), pk=run_id))
    others = Run.objects.comparisons().done().with_names().exclude(pk=run_id)
    alike = others.filter(candidate__skill__name=after.run.skill_name).order_by("-created_at")
    choices, named = list(alike[:RUNS_TO_CHOOSE_FROM]), asked(request, "with")
    earlier = (run for run in choices if run.created_at < after.run.created_at)
    other = others.filter(pk=named).first() if named else next(earlier, None)
    context: dict[str, object] = {"run": after.run, "choices": choices, "named": named}
    if other:
        before = Summary.of(other)
        context |= {
            "other": other,
            "sides": [
                ("Before", other, sheet_from(before)),
                ("After", after.run, sheet_from(after)),
            ],
            "changes": task_changes(before, after),
            "unfairness": unfairness(before, after),
        }
    return render(request, "runs/compare.html", context)


def _run(run_id: str) -> Run:
    return get_object_or_404(Run.objects.with_names(), pk=run_id)


def _is_a_poll(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _of_a_comparison(request: HttpRequest, summary: Summary) -> dict[str, object]:
    show = asked(request, "show")
    # Rows must not move under someone who is reading them.
    is_steady = summary.run.is_active or "steady" in request.GET
    tasks = summary.tasks if is_steady else summary.tasks_worst_first
    rows = [(task, summary.grades.get(task.index)) for task in tasks if show in ("", task.standing)]
    folds = not (is_steady or show) and len(rows) > UNFOLDED_TASKS
    names = {
        Side.BASELINE: summary.baseline_name,
        Side.CANDIDATE: summary.candidate_name,
        JUDGE: "Judge",
    }
    return {
        "show": show,
        "rows": [row for row in rows if not (folds and row[0].standing == "neutral")],
        "folded": folds and summary.counts["neutral"],
        "parties": [
            (name, summary.usage[key]) for key, name in names.items() if summary.usage[key].calls
        ],
        "more_rounds": _more_rounds(summary),
        "agreement": agreement(summary),
    }


def _more_rounds(summary: Summary) -> dict[str, object] | None:
    """As many as would settle it, if a run may have that many."""
    found = outlook(summary) if summary.run.kind == Kind.COMPARISON else None
    if found and found.rounds and summary.rounds + found.rounds <= MOST_ROUNDS:
        return {"count": found.rounds, "cost": found.rounds_cost}
    return None
