"""The list of runs, and the page of one run or batch, as it happens and once it has ended."""

from django.core.paginator import Paginator
from django.db.models import Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.engine.calls.budget import spent
from evals.engine.runs.control import with_unscored_pairs
from evals.engine.runs.delays import Delays
from evals.engine.runs.late_costs import calls_after_a_cancel, cancelled_rounds_may_cost_more
from evals.kinds.comparison.reviews import agreement
from evals.kinds.generation.plan import DraftPlan
from evals.kinds.generation.queries import QueriesPlan
from evals.kinds.table import KINDS
from evals.models import Batch, Job, Run
from evals.models.runs import RunQuerySet
from evals.plans.scored_plan import ScoredPlan
from evals.reports.report import Report
from evals.reports.usage import progress
from skilleval_web.pages.navigation import is_htmx, page_of, project_filter, query_parameter
from skilleval_web.pages.proposals import edits_of, search_context
from skilleval_web.pages.searches import listed_runs
from skilleval_web.pages.snapshots import snapshot_of
from skilleval_web.pages.suites import drafts_in

# With more tasks than this, those that only tied are folded away.
UNFOLDED_TASKS = 12
TASKS_PER_PAGE = 100


def run_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(Run.objects.with_names(), pk=run_id)
    context = _live_context(request, run) | {
        "run": run,
        "may_cost_more": cancelled_rounds_may_cost_more(run),
        # A kind of run needs a template of its own only where its report's tables will not do.
        "body_templates": [f"runs/kinds/{run.kind}.html", "runs/kinds/default.html"],
        "has_evidence": issubclass(KINDS[run.kind].plan, ScoredPlan),
        # A finished draft has a next step of its own, so Run again goes to the foot of its page.
        "leads_on": run.kind in (DraftPlan.kind, QueriesPlan.kind) and run.exit_code == 0,
        # The template calls this only when it has not cached what it shows.
        "agreement": lambda: agreement(run),
        "edits": lambda: edits_of(run),
        "spent_under_limit": lambda: spent(run.with_its_batch()) if run.batch_id else run.cost,
    }
    return render(request, "runs/_live.html" if is_htmx(request) else "runs/run.html", context)


def batch_page(request: HttpRequest, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    context = _live_context(request, batch) | {"batch": batch, "unscored_runs": _unscored(batch)}
    context |= search_context(batch) | {"drafts": drafts_in(batch)}
    return render(request, "runs/_batch.html" if is_htmx(request) else "runs/batch.html", context)


def _unscored(batch: Batch) -> RunQuerySet:
    """Give the runs that a retry would help, each with one of its reasons."""
    failed = ~Q(pairs__unscored_reason="")
    runs = with_unscored_pairs(batch.all_runs()).with_names().order_by("created_at", "pk")
    return runs.annotate(reason=Min("pairs__unscored_reason", filter=failed))


def _live_context(request: HttpRequest, job: Job) -> dict[str, object]:
    """Give what a run's page and a batch's share. It takes no longer for a larger job."""
    state = job.leading_run()
    status = state.status if state else Run.Status.DONE
    cause = Delays().cause_of(state) if state else ""
    # These are counted before the spend is read, so that none lands unseen between the two.
    late_calls = calls_after_a_cancel(job) if status == Run.Status.CANCELLED else 0
    snapshot = snapshot_of(job, status, cause)
    return {
        "late_calls": late_calls,
        "job": job,
        "state": state,
        "cause": cause,
        "progress": progress(job.all_runs()),
        "snapshot": snapshot,
        "report": snapshot.report,
        "show": query_parameter(request, "show"),
        "page_number": query_parameter(request, "page"),
        "task_rows": lambda: _task_rows(request, snapshot.report, is_active=status in Run.ACTIVE),
    }


def _task_rows(request: HttpRequest, report: Report, *, is_active: bool) -> dict[str, object]:
    assert report.breakdown
    show = query_parameter(request, "show")
    tasks = [
        task
        for task in report.breakdown.tasks
        if show in ("", task.status) or (show == "tied" and task.only_tied)
    ]
    folded = 0
    if is_active or "steady" in request.GET:
        # Rows must not move under someone who is reading them.
        tasks.sort(key=lambda task: task.index)
    elif not show and len(tasks) > UNFOLDED_TASKS:
        folded = sum(task.only_tied for task in tasks)
        tasks = [task for task in tasks if not task.only_tied]
    page = Paginator(tasks, TASKS_PER_PAGE).get_page(query_parameter(request, "page"))
    return {"page": page, "folded": folded}


def run_list(request: HttpRequest) -> HttpResponse:
    skill, status = query_parameter(request, "skill"), query_parameter(request, "status")
    runs = listed_runs()
    runs = runs.filter(candidate__skill__name=skill) if skill else runs
    runs = runs.filter(status=status) if status else runs
    projects = project_filter(request)
    runs = runs.filter(project=projects.chosen) if projects.chosen else runs
    context = {
        "projects": projects,
        "page": page_of(request, runs.order_by("-created_at")),
        "skill": skill,
        "status": status,
        "statuses": Run.Status.choices,
    }
    return render(request, "runs/list.html", context)
