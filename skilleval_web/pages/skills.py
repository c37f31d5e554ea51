"""One skill: its status, history, versions and suites."""

from collections import defaultdict
from itertools import islice

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.kinds.comparison.history import head_to_heads
from evals.models import Skill, SkillStatus, Watch
from evals.portfolio.history import history_of, measured_runs, points_of
from evals.portfolio.task_history import task_grid
from skilleval_web.pages.navigation import page_of
from skilleval_web.pages.next_steps import next_steps
from skilleval_web.pages.searches import latest_searches, listed_runs

RUNS_IN_THE_CHART = 40
RUNS_IN_THE_GRID = 10
TASKS_IN_THE_GRID = 100
LISTED = 10


def skill_page(request: HttpRequest, skill_id: int) -> HttpResponse:
    status = get_object_or_404(SkillStatus.objects.select_related("skill", "run"), skill=skill_id)
    skill = status.skill
    suites = defaultdict(list)
    # In this order, a suite's current version comes before its others.
    for version in skill.suite_versions().defer("manifest"):
        suites[version.suite_id].append(version)
    runs = listed_runs().filter(candidate__skill=skill).order_by("-created_at")
    context = {
        "skill": skill,
        "status": status,
        "current": skill.current,
        "kind": skill.current.identity.kind,
        "step": next_steps([status])[0],
        **_history(request, skill),
        "head_to_heads": Paginator(head_to_heads(skill), LISTED).get_page(
            request.GET.get("versus")
        ),
        "page": page_of(request, skill.versions.defer("manifest").order_by("-number")),
        "suites": [(current, others) for current, *others in suites.values()],
        "runs": Paginator(runs, LISTED).page(1),
        "searches": latest_searches(skill),
        "alerts": skill.alerts.filter(dismissed_at=None).order_by("-created_at"),
        "watch": Watch.objects.filter(skill=skill).first(),
    }
    return render(request, "skills/skill.html", context)


def _history(request: HttpRequest, skill: Skill) -> dict[str, object]:
    """The grid shows a page of the history, and the chart what leads up to that page's end."""
    runs = measured_runs(skill)
    window = Paginator(runs, RUNS_IN_THE_GRID).get_page(request.GET.get("history"))
    newer = (window.number - 1) * RUNS_IN_THE_GRID
    history = history_of(runs[newer : newer + RUNS_IN_THE_CHART])
    points = points_of(history)
    grid = task_grid(history, RUNS_IN_THE_GRID)
    captions = {name: task.caption for _, stats in history for name, task in stats.tasks.items()}
    dimensions = [stats.dimensions for _, stats in history]
    return {
        "window": window,
        "points": points,
        "chart": {
            "points": [point.model_dump(mode="json") for point in points],
            "dimensions": dimensions,
        },
        "has_dimensions": any(dimensions),
        "has_several_models": len({point.model for point in points}) > 1,
        "grid_points": points[-RUNS_IN_THE_GRID:],
        "grid": [(name, captions[name], grid[name]) for name in islice(grid, TASKS_IN_THE_GRID)],
        "tasks_left_out": max(len(grid) - TASKS_IN_THE_GRID, 0),
    }
