"""What speaks for a skill: one finding on each model, and one of those above the rest."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from typing import Self

from django.db.models import Max, Min, Q

from evals.kinds.comparison.history import (
    RUNS_LOOKED_BACK,
    fullest_repeat,
    head_to_heads,
    measurements,
    with_stats,
)
from evals.models import Policy, Run, Skill, SkillVersion
from evals.models.derived import Finding
from evals.portfolio.pooling import displaces, finding_of
from evals.providers.registry import is_local
from judges.verdicts import Verdict

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Standing:
    current: SkillVersion
    # This is the team's choice, if it has made one.
    main_model: str
    # The skill's first model comes first.
    by_model: dict[str, Finding]
    # This says when each version, by its number, was last made current.
    current_since: dict[int, datetime]

    @classmethod
    def of(cls, skill: Skill) -> Self:
        """Each finding is of the version that was current last, of those measured on that model."""
        dates = skill.versions.values_list("number", "made_current_at")
        since = {number: at or _NEVER for number, at in dates}
        spans = (
            measurements()
            .filter(candidate__skill=skill, counts_for_status=True)
            .values_list("model", "candidate__number")
            .annotate(first=Min("created_at"), last=Max("created_at"))
            .order_by("first")
        )
        ranks: dict[str, list[tuple[datetime, datetime, int]]] = {}
        for model, number, _, last in spans:
            ranks.setdefault(model, []).append((since[number], last, number))
        found = {model: _finding(skill, max(each)[-1], model) for model, each in ranks.items()}
        by_model = {model: finding for model, finding in found.items() if finding}
        return cls(skill.current, Policy.current().main_model, by_model, since)

    @property
    def followed_model(self) -> str:
        """Short of the team's model, take the skill's first, so that a trial changes nothing."""

        def preference(model: str) -> tuple[bool, bool, datetime]:
            since = self.current_since[self.by_model[model].version]
            return model == self.main_model, not is_local(model), since

        return max(self.by_model, key=preference, default="")

    def answers_as_current(self, finding: Finding) -> bool:
        """Say whether that version has the current one's instructions and files."""
        if finding.version == self.current.number:
            return True
        then, now = (
            self.current.skill.versions.get(number=finding.version).read(),
            self.current.read(),
        )
        return then.body == now.body and not (now.files_unlike(then) or then.files_unlike(now))

    def head_to_head_loss(self) -> Run | None:
        """Give the current version's weightiest run against another, if it did harm there.

        A version that inherits another's finding inherits its losses too.
        """
        versions, finding = [self.current.number], self.by_model.get(self.followed_model)
        if finding and self.answers_as_current(finding):
            versions.append(finding.version)
        own = head_to_heads(self.current.skill).filter(candidate__number__in=versions)
        runs = own.exclude(baseline__number__in=versions)[:RUNS_LOOKED_BACK]
        run = reduce(_the_stronger, list(runs)[::-1]) if runs else None
        return run if run and (run.verdict == Verdict.HURTS or run.broken_tasks) else None


def _finding(skill: Skill, version: int, model: str) -> Finding | None:
    asked = measurements().filter(
        Q(counts_for_status=True) | Q(is_of_a_part=True),
        candidate__skill=skill,
        candidate__number=version,
        model=model,
    )
    # A sample's fullest run may be of another version, which a model reads the same.
    samples = asked.order_by("created_at").values_list(fullest_repeat(), flat=True)
    newest_first = list(dict.fromkeys(samples))[::-1][:RUNS_LOOKED_BACK]
    runs = Run.objects.with_names().select_related("stats").in_bulk(newest_first)
    # A run may have been deleted between the queries.
    return finding_of(version, with_stats(runs[pk] for pk in newest_first if pk in runs))


def _the_stronger(earlier: Run, later: Run) -> Run:
    is_as_large = later.pair_count >= earlier.pair_count
    is_stronger = displaces(later.verdict, earlier.verdict, is_as_large=is_as_large)
    is_too_small_to_clear = earlier.broken_tasks and not is_as_large
    return later if later.broken_tasks or (is_stronger and not is_too_small_to_clear) else earlier
