"""Which of a skill's runs speak for it: one on each model, and one of those above the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from django.db.models import Max, Min

from evals.kinds.comparison.history import fullest_repeat, head_to_heads, measurements
from evals.models import Policy, Run, Skill, SkillVersion
from evals.providers.registry import is_local
from judges.verdicts import Verdict

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Measurement:
    run: Run
    # This version was asked about. The run's own may be another that a model reads the same.
    version: SkillVersion


def on_each_model(skills: Sequence[Skill]) -> dict[int, dict[str, Measurement]]:
    """Give the measurements by skill id and model, a skill's first model first.

    Each is the latest of the version that was current last, of those measured on that model.
    """
    runs = measurements().filter(candidate__skill__in=skills, counts_for_status=True)
    spans = (
        runs.values("candidate__skill", "model", "candidate", "candidate__made_current_at")
        .annotate(first=Min("created_at"), last=Max("created_at"))
        .order_by("first")
        .values_list("candidate__skill", "model", "candidate__made_current_at", "last")
    )
    best: dict[tuple[int, str], tuple[datetime, datetime]] = {}
    for skill_id, model, made_current_at, last in spans:
        rank = (made_current_at or _NEVER, last)
        best[skill_id, model] = max(rank, best.get((skill_id, model), rank))
    latest = runs.filter(created_at__in=[last for _, last in best.values()])
    rows = latest.values_list(
        "candidate__skill", "model", "created_at", "candidate", fullest_repeat()
    )
    asked = {(skill_id, model, at): ids for skill_id, model, at, *ids in rows}
    versions = SkillVersion.objects.defer("manifest").in_bulk([pk for pk, _ in asked.values()])
    fullest = Run.objects.with_names().in_bulk([pk for _, pk in asked.values()])
    found: dict[int, dict[str, Measurement]] = defaultdict(dict)
    for (skill_id, model), (_, last) in best.items():
        version_id, run_id = asked.get((skill_id, model, last), (0, ""))
        # Its run may have been reopened or deleted between the queries.
        if version_id in versions and run_id in fullest:
            found[skill_id][model] = Measurement(fullest[run_id], versions[version_id])
    return found


@dataclass(frozen=True)
class Standing:
    current: SkillVersion
    # This is the team's choice, if it has made one.
    main_model: str
    by_model: dict[str, Measurement]

    @classmethod
    def of(cls, skill: Skill) -> Self:
        return cls(skill.current, Policy.current().main_model, on_each_model([skill])[skill.pk])

    @property
    def followed(self) -> Measurement | None:
        """Short of the team's model, take the skill's first, so that a trial changes nothing."""

        def preference(model: str) -> tuple[bool, bool, datetime]:
            made_current_at = self.by_model[model].version.made_current_at
            return model == self.main_model, not is_local(model), made_current_at or _NEVER

        return self.by_model[max(self.by_model, key=preference)] if self.by_model else None

    def head_to_head_loss(self) -> Run | None:
        """Give the current version's latest run against another version, if it did harm there."""
        run = head_to_heads(self.current.skill).filter(candidate=self.current).first()
        return run if run and (run.verdict == Verdict.HURTS or run.broken_tasks) else None
