"""One skill: its status, history, versions and suites."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from evals.engine.versions import delete_skill, runs_that_use
from evals.models import Run, Skill, SkillStatus, SuiteVersion, Watch
from evals.portfolio.history import history_of, points_of
from evals.portfolio.task_history import task_grid
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.navigation import page_of

RUNS_IN_THE_CHART = 40
RUNS_IN_THE_GRID = 10
TASKS_IN_THE_GRID = 100
LISTED = 10


def skill_page(request: HttpRequest, skill_id: int) -> HttpResponse:
    status = get_object_or_404(SkillStatus.objects.select_related("skill", "run"), skill=skill_id)
    skill = status.skill
    history = history_of(skill, RUNS_IN_THE_CHART)
    points = points_of(history)
    grid = task_grid(history[-RUNS_IN_THE_GRID:])
    dimensions = [stats.dimensions for _, stats in history]
    suites = (
        SuiteVersion.objects.filter(suite__skill=skill).select_related("suite").defer("manifest")
    )
    context = {
        "skill": skill,
        "status": status,
        "points": points,
        "chart": {
            "points": [point.model_dump(mode="json") for point in points],
            "dimensions": dimensions,
        },
        "has_dimensions": any(dimensions),
        "grid_points": points[-RUNS_IN_THE_GRID:],
        "grid": list(grid.items())[:TASKS_IN_THE_GRID],
        "tasks_left_out": max(len(grid) - TASKS_IN_THE_GRID, 0),
        "page": page_of(request, skill.versions.defer("manifest").order_by("-number")),
        "suites": suites.order_by("-created_at")[: 2 * LISTED],
        "runs": Run.objects.filter(candidate__skill=skill)
        .with_names()
        .order_by("-created_at")[:LISTED],
        "alerts": skill.alerts.filter(dismissed_at=None).order_by("-created_at"),
        "watch": Watch.objects.filter(skill=skill).first(),
    }
    return render(request, "skills/skill.html", context)


@require_POST
def archive(request: HttpRequest, skill_id: int) -> HttpResponse:
    """Archive a skill, or restore an archived one."""
    skill = get_object_or_404(Skill, pk=skill_id)
    skill.archived_at = None if "restore" in request.POST else timezone.now()
    skill.save(update_fields=["archived_at"])
    return redirect("skill", skill.pk)


@needs(Role.EDITOR)
def delete(request: HttpRequest, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=skill_id)
    if request.method == "POST":
        delete_skill(skill)
        messages.success(request, f"{skill} is deleted.")
        return redirect("home")
    runs = runs_that_use(skill)
    context = {
        "skill": skill,
        "runs": runs.count(),
        "of_others": runs.exclude(candidate__skill=skill).count(),
    }
    return render(request, "skills/delete.html", context)
