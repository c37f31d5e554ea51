"""Every skill at a glance, and on every model."""

from django.contrib import messages
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals import services
from evals.models import Alert, Policy, Run, Skill, SkillStatus
from evals.plans.work import Work
from evals.portfolio.alerts import dismiss, restore
from evals.portfolio.entries import BY_NAME, skills_in, statuses
from evals.portfolio.refresh import choose_main_model
from evals.portfolio.remeasure import on_other_models
from evals.providers.registry import display_name
from judges.values import storable
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.controls import announce, button
from skilleval_web.pages.navigation import ROWS_PER_PAGE, page_of, project_filter, query_parameter
from skilleval_web.pages.next_steps import next_steps
from skilleval_web.pages.option_forms import OptionsForm, RunForm, model_field
from skilleval_web.pages.searches import listed_runs
from skilleval_web.pages.start_form import start_page

SHOWN_AT_THE_TOP = 5
SORTS = {
    "": ("Needs attention", None),
    "name": ("Name", F("skill__name").asc()),
    "effect": ("Largest effect", F("strength").desc(nulls_last=True)),
    "tokens": ("Most tokens", F("added_tokens").desc(nulls_last=True)),
    "measured": ("Longest unmeasured", F("run__created_at").asc(nulls_first=True)),
}


def portfolio(request: HttpRequest) -> HttpResponse:
    words, show, sort = (query_parameter(request, name) for name in ("q", "show", "sort"))
    projects = project_filter(request)
    skills = skills_in(projects.chosen)
    rows = statuses(projects.chosen, archived=show == "archived")
    for word in words.split()[:10]:
        rows = rows.filter(Q(skill__name__icontains=word) | Q(description__icontains=word))
    if show in SkillStatus.Advice.values:
        rows = rows.filter(advice=show)
    if order := SORTS.get(sort, SORTS[""])[1]:
        rows = rows.order_by(order, *BY_NAME)
    live = Q(skill__archived_at=None)
    by_advice = {
        word: Count("pk", filter=live & Q(advice=word)) for word in SkillStatus.Advice.values
    }
    counts = SkillStatus.objects.filter(skill__in=skills).aggregate(
        all=Count("pk", filter=live), archived=Count("pk", filter=~live), **by_advice
    )
    alerts = Alert.objects.filter(live, dismissed_at=None, skill__in=skills).select_related("skill")
    page = page_of(request, rows)
    context = {
        "page": page,
        "rows": list(zip(page, next_steps(list(page)), strict=True)),
        "projects": projects,
        "counts": counts,
        "filters": [
            (word, label, counts[word])
            for word, label in (*SkillStatus.Advice.choices, ("archived", "Archived"))
        ],
        "sorts": [(key, label) for key, (label, _) in SORTS.items()],
        "alerts": alerts.order_by("-created_at")[:SHOWN_AT_THE_TOP],
        "unfinished": _unfinished(projects.chosen),
        "words": words,
        "show": show,
        "sort": sort,
    }
    return render(request, "portfolio/list.html", context)


def _unfinished(project: str) -> list[Run]:
    """One run stands for its batch, and a failure is old news once it has been run again."""
    again = Run.objects.filter(
        candidate=OuterRef("candidate"), kind=OuterRef("kind"), created_at__gt=OuterRef("ended_at")
    )
    runs = listed_runs().unfinished().exclude(Exists(again), status=Run.Status.FAILED)
    latest = (runs.filter(project=project) if project else runs).order_by("-created_at")
    by_job = {run.job_id: run for run in latest[:ROWS_PER_PAGE]}
    return list(by_job.values())[:SHOWN_AT_THE_TOP]


class RemeasureForm(OptionsForm):
    model = model_field("New model", "Each skill keeps its version and suite.")
    judge_model = model_field("Judge", "It scores the answers.", {"": "Each skill's own"})
    runs, max_cost = RunForm.base_fields["runs"], RunForm.base_fields["max_cost"]
    start_label = "Measure every skill"
    skills: QuerySet[Skill]

    def work(self) -> Work:
        return on_other_models(self.skills, self.options_for_each_model, services.server_rules())


def remeasure(request: HttpRequest) -> HttpResponse:
    form, project = RemeasureForm(request), query_parameter(request, "project")
    form.skills = skills_in(project)
    title = f"Measure {project or 'the portfolio'} on a new model"
    return start_page(request, form, "start.html", title=title)


def model_grid(request: HttpRequest) -> HttpResponse:
    projects = project_filter(request)
    page = page_of(request, statuses(projects.chosen).order_by(*BY_NAME))
    main_model = Policy.current().main_model
    models = sorted({model for status in page for model in status.by_model})
    models.sort(key=lambda model: model != main_model)
    context = {
        "page": page,
        "projects": projects,
        "models": models,
        "main_model": main_model,
        "rows": [
            (each.skill, [(model, each.by_model.get(model)) for model in models]) for each in page
        ],
    }
    return render(request, "portfolio/models.html", context)


@needs(Role.ADMINISTRATOR)
@require_POST
def main_model(request: HttpRequest) -> HttpResponse:
    model = storable(request.POST.get("model", ""))
    if model and not Run.objects.filter(model=model).exists():
        raise Http404
    choose_main_model(model)
    followed = display_name(model) if model else "the first model that each skill was measured on"
    messages.success(request, f"Advice now goes by {followed}.")
    return redirect("models")


@require_POST
def dismiss_alert(request: HttpRequest, alert_id: int) -> HttpResponse:
    """Dismiss an alert, or bring a dismissed one back."""
    alert = get_object_or_404(Alert, pk=alert_id)
    place = {"on_its_page": ""} if "on_its_page" in request.POST else {}
    if "restore" in request.POST:
        restore(alert)
    else:
        dismiss(alert)
        undo = button("Undo", "dismiss-alert", alert.pk, restore="", **place)
        announce(request, f"The alert about {alert.skill.full_name} is dismissed.", undo)
    return redirect("skill", alert.skill_id) if place else redirect("home")
