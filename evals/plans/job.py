"""A plan, and what its run is stored with."""

from dataclasses import dataclass, field
from typing import Literal

from evals.formats.findings import Finding
from evals.formats.skill import Skill
from evals.formats.suite import Suite
from evals.formats.trigger_set import Query
from evals.plans.plan import Plan
from judges.values import Text, Value


@dataclass(frozen=True)
class Job:
    plan: Plan
    candidate: Skill | None = None
    baseline: Skill | None = None
    suite: Suite | None = None
    # What an agent will read, by digest.
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    # The skill's trigger set, if it came with one.
    queries: tuple[Query, ...] = ()
    warnings: tuple[Finding, ...] = ()

    @property
    def plans(self) -> list[Plan]:
        return [self.plan]

    @property
    def identity(self) -> list[object]:
        """What was asked for, whatever the server's own state adds to it."""
        parts = (self.candidate, self.baseline, self.suite)
        arms = [arm.skill_names for arm in self.plan.arms.values()]
        asked = self.plan.model_dump(
            mode="json", include={"kind", "options", "tasks", "skill_text"}
        )
        return [*(part and part.digest for part in parts), arms, asked]


class SkippedSkill(Value):
    """A skill of a batch that gets no run. Only an invalid one fails anything."""

    skill: Text
    status: Literal["not-measured", "unchanged", "removed", "invalid"]
    reason: Text


@dataclass
class Jobs:
    """What a batch will do."""

    jobs: list[Job] = field(default_factory=list)
    left_out: list[SkippedSkill] = field(default_factory=list)
    # Kept all the same, so that the portfolio shows what is not measured.
    without_suites: list[Skill] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)

    @property
    def plans(self) -> list[Plan]:
        return [job.plan for job in self.jobs]

    @property
    def identity(self) -> list[object]:
        return [job.identity for job in self.jobs]
