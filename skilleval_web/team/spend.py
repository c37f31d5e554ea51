"""Spend by month, project, skill and person."""

from decimal import Decimal
from typing import Any

from django.db.models import Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evals.engine.calls.budget import spent, spent_this_month
from evals.models import Policy, Spend
from evals.models.spending import this_month
from skilleval_web.pages.navigation import page_of, project_filter


def spend_page(request: HttpRequest) -> HttpResponse:
    projects = project_filter(request)
    rows = Spend.objects.filter(project=projects.chosen) if projects.chosen else Spend.objects.all()
    months = _totals(rows, "month").order_by("-month")
    known = {f"{row['month']:%Y-%m}": row["month"] for row in months}
    month = known.get(request.GET.get("month", ""), this_month())
    of_month = rows.filter(month=month)
    policy = Policy.current()
    context = {
        "projects": projects,
        "months": months,
        "month": month,
        "by_project": _totals(of_month, "project"),
        "by_skill": page_of(request, _totals(of_month, "skill", "project")),
        "by_person": _totals(of_month, "person"),
        "budget": policy.monthly_budget,
        "kept_for_ci": (policy.monthly_budget or 0) * policy.ci_percent / 100,
        "spent": spent_this_month(),
        "spent_in_project": spent(rows.filter(month=this_month())),
        "spent_by_ci": spent(Spend.objects.filter(month=this_month(), from_ci=True)),
    }
    return render(request, "team/spend.html", context)


def _totals(rows: QuerySet[Spend], *by: str) -> Any:
    sums = {"usd": Sum("cost"), "count": Sum("calls"), "unpriced": Sum("unpriced_calls")}
    sums["usd_by_ci"] = Sum("cost", filter=Q(from_ci=True), default=Decimal(0))
    return rows.values(*by).annotate(**sums).order_by("-usd", *by)
