"""Lists the portfolio, for pages, the API and the command line."""

from datetime import datetime

from django.db.models import Count, OuterRef, QuerySet, Subquery

from evals.formats.files.bundle import Bundle
from evals.formats.skills.hosts import path_patterns
from evals.formats.skills.skill import read_skill
from evals.kinds.comparison.reporting.usage_change import USES
from evals.kinds.triggers.steps import SkillListing
from evals.models import Skill, SkillStatus, SkillVersion, StoredFile
from evals.models.skills import CURRENT_FIRST
from evals.providers.registry import display_name
from judges.values import Value

BY_NAME = ("skill__name", "skill__project")


class PortfolioEntry(Value):
    skill: str
    project: str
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
    version: int | None = None
    measured_at: datetime | None = None
    win_rate: float | None
    added_tokens: int | None
    added_cost_per_1000_uses: float | None


def project_names() -> list[str]:
    return list(Skill.objects.order_by("project").values_list("project", flat=True).distinct())


def shared_names() -> set[str]:
    """Give the names that skills of several projects have."""
    counts = Skill.objects.values("name").annotate(projects=Count("pk"))
    return set(counts.filter(projects__gt=1).values_list("name", flat=True))


def skills_in(project: str | None) -> QuerySet[Skill]:
    """Without a project, give those of every one."""
    return Skill.objects.filter(project=project) if project else Skill.objects.all()


def statuses(project: str | None = None, *, archived: bool = False) -> QuerySet[SkillStatus]:
    """Give the skills' statuses, those that need attention first."""
    rows = SkillStatus.objects.filter(skill__archived_at__isnull=not archived)
    rows = rows.filter(skill__project=project) if project else rows
    return rows.select_related("skill", "run").order_by("-urgency", *BY_NAME)


def entry_of(status: SkillStatus) -> PortfolioEntry:
    measured = {}
    if (run := status.run) and (finding := status.finding):
        measured = {
            "verdict": finding.verdict,
            "effect": finding.effect.mean,
            "low": finding.effect.low,
            "high": finding.effect.high,
            "model": display_name(run.model),
            "version": finding.version,
            "measured_at": run.created_at,
        }
    return PortfolioEntry.model_validate(
        {
            **measured,
            "skill": status.skill.name,
            "project": status.skill.project,
            "advice": status.get_advice_display().lower(),
            "reason": status.reason,
            "evidence": status.evidence_id,
            "win_rate": status.win_rate,
            "added_tokens": status.added_tokens,
            "added_cost_per_1000_uses": status.added_cost and USES * status.added_cost,
        }
    )


def team_listings(project: str) -> list[SkillListing]:
    """Give the skills that a trigger check on a server chooses among."""
    live = SkillStatus.objects.filter(skill__project=project, skill__archived_at=None)
    current = SkillVersion.objects.filter(skill=OuterRef("skill")).order_by(*CURRENT_FIRST)
    rows = live.values_list("skill__name", "listing", Subquery(current.values("manifest")[:1]))
    texts = StoredFile.read({name: files["SKILL.md"] for name, listing, files in rows if listing})
    paths = {
        name: path_patterns(read_skill(Bundle({"SKILL.md": text})).frontmatter)
        for name, text in texts.items()
        if b"paths" in text
    }
    return [
        SkillListing(name=name, description=listing, paths=paths.get(name, ()))
        for name, listing, _ in rows
    ]
