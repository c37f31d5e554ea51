"""The portfolio is listed here, for pages, the API and the command line."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Max, QuerySet

from evals.kinds.comparison.history import measurements
from evals.kinds.comparison.usage_change import USES
from evals.kinds.triggers.steps import SkillListing
from evals.models import Run, Skill, SkillStatus
from evals.providers.registry import display_name
from judges.values import Value


class PortfolioEntry(Value):
    skill: str
    advice: str
    reason: str
    # This is the id of the run that the advice rests on.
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


def statuses(*, archived: bool = False) -> QuerySet[SkillStatus]:
    """Give the skills' statuses, those that need attention first."""
    rows = SkillStatus.objects.filter(skill__archived_at__isnull=not archived)
    return rows.select_related("skill", "run__candidate").order_by("-urgency", "skill__name")


def entry_of(status: SkillStatus) -> PortfolioEntry:
    measured = {}
    if run := status.run:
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
            "skill": status.skill.name,
            "advice": status.get_advice_display().lower(),
            "reason": status.reason,
            "evidence": status.evidence_id,
            "win_rate": status.win_rate,
            "added_tokens": status.added_tokens,
            "added_cost_per_1000_uses": status.added_cost and USES * status.added_cost,
        }
    )


def team_listings() -> list[SkillListing]:
    """Give the skills that a trigger check on a server chooses among."""
    live = SkillStatus.objects.filter(skill__archived_at=None)
    return [
        SkillListing(name=name, description=listing)
        for name, listing in live.values_list("skill__name", "listing")
    ]


def latest_on_each_model(skills: Sequence[Skill]) -> dict[tuple[int, str], Run]:
    """Give the latest measurements, keyed by skill id and model, the oldest first."""
    runs = measurements().filter(candidate__skill__in=skills, counts_for_status=True)
    latest = runs.values("candidate__skill", "model").annotate(at=Max("created_at"))
    found = runs.filter(created_at__in=latest.values("at")).select_related("candidate")
    return {
        (run.candidate.skill_id, run.model): run
        for run in found.order_by("created_at")
        if run.candidate
    }
