"""Every skill at a glance, and on every model."""

from django.db.models import Count, F, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals import services
from evals.models import Alert, Run, Skill, SkillStatus
from evals.plans.work import Work
from evals.portfolio.alerts import dismiss
from evals.portfolio.entries import latest_on_each_model, statuses
from evals.portfolio.remeasure import on_other_models
from skilleval_web.pages.navigation import page_of, query_parameter
from skilleval_web.pages.option_forms import OptionsForm, RunForm, model_field
from skilleval_web.pages.start_form import start_page

SHOWN_AT_THE_TOP = 5
MODELS_IN_THE_GRID = 6
SORTS = {
    "": ("Needs attention", None),
    "name": ("Name", F("skill__name").asc()),
    "effect": ("Largest effect", F("strength").desc(nulls_last=True)),
    "tokens": ("Most tokens", F("added_tokens").desc(nulls_last=True)),
    "measured": ("Longest unmeasured", F("run__created_at").asc(nulls_first=True)),
}


def portfolio(request: HttpRequest) -> HttpResponse:
    words, show, sort = (query_parameter(request, name) for name in ("q", "show", "sort"))
    rows = statuses(archived=show == "archived")
    for word in words.split()[:10]:
        rows = rows.filter(Q(skill__name__icontains=word) | Q(description__icontains=word))
    if show in SkillStatus.Advice.values:
        rows = rows.filter(advice=show)
    if order := SORTS.get(sort, SORTS[""])[1]:
        rows = rows.order_by(order, "skill__name")
    live = Q(skill__archived_at=None)
    by_advice = {
        word: Count("pk", filter=live & Q(advice=word)) for word in SkillStatus.Advice.values
    }
    counts = SkillStatus.objects.aggregate(
        all=Count("pk", filter=live), archived=Count("pk", filter=~live), **by_advice
    )
    alerts = Alert.objects.filter(dismissed_at=None, skill__archived_at=None).select_related(
        "skill"
    )
    unfinished = Run.objects.unfinished().with_names()
    context = {
        "page": page_of(request, rows),
        "counts": counts,
        "filters": [
            (word, label, counts[word])
            for word, label in (*SkillStatus.Advice.choices, ("archived", "Archived"))
        ],
        "sorts": [(key, label) for key, (label, _) in SORTS.items()],
        "alerts": alerts.order_by("-created_at")[:SHOWN_AT_THE_TOP],
        "unfinished": unfinished.order_by("-created_at")[:SHOWN_AT_THE_TOP],
        "words": words,
        "show": show,
        "sort": sort,
    }
    return render(request, "portfolio/list.html", context)


class RemeasureForm(OptionsForm):
    model = model_field("New model", "Each skill keeps its version, suite and judge.")
    runs, max_cost = RunForm.base_fields["runs"], RunForm.base_fields["max_cost"]
    start_label = "Measure every skill"

    def work(self) -> Work:
        return on_other_models(
            Skill.objects.all(), self.options_for_each_model, services.server_rules()
        )


def remeasure(request: HttpRequest) -> HttpResponse:
    form = RemeasureForm(request)
    return start_page(request, form, "start.html", title="Measure the portfolio on a new model")


def model_grid(request: HttpRequest) -> HttpResponse:
    page = page_of(request, statuses().order_by("skill__name"))
    skills = [status.skill for status in page]
    cells = latest_on_each_model(skills)
    models = list(dict.fromkeys(model for _, model in reversed(cells)))[:MODELS_IN_THE_GRID]
    rows = [(skill, [cells.get((skill.pk, model)) for model in models]) for skill in skills]
    return render(request, "portfolio/models.html", {"page": page, "models": models, "rows": rows})


@require_POST
def dismiss_alert(request: HttpRequest, alert_id: int) -> HttpResponse:
    dismiss(get_object_or_404(Alert, pk=alert_id))
    return redirect("home")
