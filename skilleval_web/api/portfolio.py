"""The portfolio, its watches and their alerts."""

from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Schema, Status
from ninja.pagination import paginate
from ninja.responses import codes_4xx
from pydantic import Field

from evals.models import Alert, Watch
from evals.portfolio import watches
from evals.portfolio.alerts import dismiss
from evals.portfolio.entries import PortfolioEntry, entry_of, skills_in, statuses
from evals.portfolio.watches import MOST_DAYS, monthly_cost, start_watching
from judges.values import storable
from skilleval_web.api.base import api, token_of
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import Errors
from skilleval_web.api.skills import skill_named


class WatchRequest(Schema):
    every_days: int = Field(7, ge=1, le=MOST_DAYS)
    estimate_only: bool = False
    project: str = ""


class WatchEntry(Schema):
    every_days: int
    monthly_cost: float | None


class WatchState(Schema):
    every_days: int
    stage: Watch.Stage
    due_at: datetime
    # The problem is why the last check could not be made.
    problem: str


class AlertEntry(Schema):
    id: int
    skill: str = Field(validation_alias="skill.name")
    project: str = Field(validation_alias="skill.project")
    cause: str
    message: str
    before: str = Field(validation_alias="before_id")
    after: str = Field(validation_alias="after_id")
    created_at: datetime
    dismissed_at: datetime | None


@api.get("/portfolio", response=list[PortfolioEntry])
@paginate(Paging, entries=lambda _, rows: list(map(entry_of, rows)))
def list_portfolio(request: HttpRequest, project: str = "") -> object:
    """What needs attention comes first."""
    return statuses(storable(project))


@api.get("/alerts", response=list[AlertEntry])
@paginate(Paging)
def list_alerts(request: HttpRequest, project: str = "") -> object:
    """The newest comes first."""
    alerts = Alert.objects.filter(skill__in=skills_in(storable(project)))
    return alerts.select_related("skill").order_by("-created_at")


@api.post("/alerts/{int:id}/dismiss", response={200: AlertEntry, codes_4xx: Errors})
def dismiss_alert(request: HttpRequest, id: int) -> object:
    dismiss(alert := get_object_or_404(Alert, pk=id))
    return alert


@api.get("/skills/{path:name}/watch", response={200: WatchState, codes_4xx: Errors})
def get_watch(request: HttpRequest, name: str, project: str = "") -> object:
    return get_object_or_404(Watch, skill=skill_named(name, project))


@api.put("/skills/{path:name}/watch", response={200: WatchEntry, codes_4xx: Errors})
def watch(request: HttpRequest, name: str, asked: Query[WatchRequest]) -> object:
    skill = skill_named(name, asked.project)
    cost = monthly_cost(skill, asked.every_days)
    if not asked.estimate_only:
        start_watching(skill, asked.every_days, token_of(request).person)
    return {"every_days": asked.every_days, "monthly_cost": cost}


@api.delete("/skills/{path:name}/watch", response={204: None, codes_4xx: Errors})
def stop_watching(request: HttpRequest, name: str, project: str = "") -> object:
    watches.stop_watching(get_object_or_404(Watch, skill=skill_named(name, project)).skill)
    return Status(204, None)
