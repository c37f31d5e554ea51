"""Watch, archive or delete a skill."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals.engine.storage.versions import delete_skill, runs_that_use
from evals.models import Skill
from evals.plans.options import OptionError
from evals.portfolio import watches
from evals.portfolio.remeasure import what_is_measured
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.controls import announce, button

SCHEDULES = {"1": "Every day", "7": "Every week", "30": "Every month"}


@needs(Role.EDITOR)
def watch_page(request: HttpRequest, skill_id: int) -> HttpResponse:
    skill, every = get_object_or_404(Skill, pk=skill_id), request.POST.get("every")
    try:
        if "stop" in request.POST:
            watches.stop_watching(skill)
        elif every in SCHEDULES:
            watches.start_watching(skill, int(every), request.user.get_username())
        else:
            monthly = watches.monthly_cost(skill, 1)
            costs = [
                (days, label, monthly and monthly / int(days)) for days, label in SCHEDULES.items()
            ]
            context = {"skill": skill, "subject": what_is_measured(skill), "schedules": costs}
            return render(request, "skills/watch.html", context)
    except OptionError as error:
        messages.error(request, str(error))
    return redirect("skill", skill.pk)


@require_POST
def archive(request: HttpRequest, skill_id: int) -> HttpResponse:
    """Archive a skill, or restore an archived one."""
    skill = get_object_or_404(Skill, pk=skill_id)
    if "restore" in request.POST:
        watches.restore(skill)
        announce(request, f"{skill.full_name} is back in the portfolio.")
    else:
        watches.archive(skill)
        undo = button("Undo", "archive-skill", skill.pk, restore="")
        announce(request, f"{skill.full_name} is archived.", undo)
    return redirect("skill", skill.pk)


@needs(Role.EDITOR)
def delete(request: HttpRequest, skill_id: int) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=skill_id)
    if request.method == "POST":
        name = skill.full_name
        delete_skill(skill)
        announce(request, f"{name} is deleted.")
        return redirect("home")
    runs = runs_that_use(skill)
    context = {
        "skill": skill,
        "runs": runs.count(),
        "of_others": runs.exclude(candidate__skill=skill).count(),
    }
    return render(request, "skills/delete.html", context)
