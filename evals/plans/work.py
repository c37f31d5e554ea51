"""Work is what someone asks to have started: one run, or a batch of them."""

from dataclasses import dataclass, field
from typing import Literal, Self

from evals.documents import hashed_form, stable_hash
from evals.formats.findings import Finding
from evals.formats.skills.skill import Skill
from evals.formats.suites.suite import Suite
from evals.formats.trigger_set import Query
from evals.plans.blind_spots import BlindSpot
from evals.plans.options import Options
from evals.plans.plan import Plan
from judges.values import Text, Value


@dataclass(frozen=True)
class RunRequest:
    """This holds the plan of one run, and what the run is stored with."""

    plan: Plan
    candidate: Skill | None = None
    baseline: Skill | None = None
    suite: Suite | None = None
    # The runner will read these files, which are keyed by their digests.
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    # This is the skill's trigger set, if it came with one.
    queries: tuple[Query, ...] = ()

    def identity(self) -> list[object]:
        """Give what identifies the request, leaving out what the server's own state adds."""
        parts = (self.candidate, self.baseline, self.suite)
        return identity_of(self.plan, [part.digest if part else None for part in parts])


def identity_of(plan: Plan, digests: list[str | None]) -> list[object]:
    inputs = plan.hashed_inputs()
    return [*digests, plan.kind, hashed_form(plan.options), inputs["tasks"], inputs.get("skills")]


class SkippedSkill(Value):
    """This skill of a batch gets no run. It fails the batch if it is invalid."""

    skill: Text
    status: Literal["not-measured", "unchanged", "removed", "invalid"]
    reason: Text
    blind_spots: tuple[BlindSpot, ...] = ()


@dataclass
class Work:
    requests: list[RunRequest] = field(default_factory=list)
    skipped: list[SkippedSkill] = field(default_factory=list)
    # These skills get no run but are stored, so that the portfolio shows them as not measured.
    without_suites: list[Skill] = field(default_factory=list)
    # These are about the files that were read.
    warnings: list[Finding] = field(default_factory=list)
    # Work on stored skills names the versions that it takes, since nobody has chosen them.
    subjects: list[str] = field(default_factory=list)
    is_batch: bool = True
    # A batch whose skills may get no run keeps its gate here.
    options: Options | None = None
    # A batch in stages stores this, and has stand-ins here for the runs that it will add.
    search: Value | None = None
    later_plans: list[Plan] = field(default_factory=list)

    @classmethod
    def single(cls, request: RunRequest) -> Self:
        return cls([request], is_batch=False)

    @property
    def plans(self) -> list[Plan]:
        return [request.plan for request in self.requests]

    @property
    def foreseen_plans(self) -> list[Plan]:
        return [*self.plans, *self.later_plans]

    def identity(self) -> list[object]:
        """Give what identifies the work, in whatever order its skills were found."""
        runs = sorted(stable_hash(request.identity()) for request in self.requests)
        unrun = (each.skill for each in self.skipped if each.status in ("invalid", "not-measured"))
        return [runs, sorted([*unrun, *(skill.digest for skill in self.without_suites)])]
