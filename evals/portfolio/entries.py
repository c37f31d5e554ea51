"""The portfolio as a list, for pages, the API and the command line."""

from datetime import datetime

from django.db.models import QuerySet

from evals.models import Standing
from evals.providers.registry import display_name
from judges.values import Value

USES = 1000


class PortfolioEntry(Value):
    skill: str
    advice: str
    reason: str
    # The id of the run that the advice rests on.
    evidence: str | None
    # These are null for a skill that has not been measured.
    verdict: str | None = None
    effect: float | None = None
    low: float | None = None
    high: float | None = None
    model: str | None = None
    measured_at: datetime | None = None
    win_rate: float | None
    added_tokens: int | None
    added_cost_per_1000_uses: float | None


def standings(*, archived: bool = False) -> QuerySet[Standing]:
    """What needs attention comes first."""
    rows = Standing.objects.filter(skill__archived_at__isnull=not archived)
    return rows.select_related("skill", "run__candidate").order_by("-urgency", "skill__name")


def entry_of(standing: Standing) -> PortfolioEntry:
    measured = {}
    if run := standing.run:
        measured = {
            "verdict": run.verdict,
            "effect": run.effect_mean,
            "low": run.effect_low,
            "high": run.effect_high,
            "model": display_name(run.model),
            "measured_at": run.created_at,
        }
    return PortfolioEntry.model_validate(
        {
            **measured,
            "skill": standing.skill.name,
            "advice": standing.get_advice_display().lower(),
            "reason": standing.reason,
            "evidence": standing.evidence_id,
            "win_rate": standing.win_rate,
            "added_tokens": standing.added_tokens,
            "added_cost_per_1000_uses": standing.added_cost and USES * standing.added_cost,
        }
    )
