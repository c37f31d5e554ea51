"""Spend by month, skill and person."""

from typing import Any

from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evals.engine.budget import spent_this_month
from evals.models import Policy, Spend
from evals.models.spending import this_month
from skilleval_web.pages.navigation import page_of


def spend_page(request: HttpRequest) -> HttpResponse:
    months = _totals(Spend.objects.all(), "month").order_by("-month")
    known = {f"{row['month']:%Y-%m}": row["month"] for row in months}
    month = known.get(request.GET.get("month", ""), this_month())
    of_month = Spend.objects.filter(month=month)
    context = {
        "months": months,
        "month": month,
        "by_skill": page_of(request, _totals(of_month, "skill")),
        "by_person": _totals(of_month, "person"),
        "budget": Policy.current().monthly_budget,
        "spent": spent_this_month(),
    }
    return render(request, "team/spend.html", context)


def _totals(rows: QuerySet[Spend], by: str) -> Any:
    sums = {"usd": Sum("cost"), "count": Sum("calls"), "unpriced": Sum("unpriced_calls")}
    return rows.values(by).annotate(**sums).order_by("-usd", by)
