"""What is compared, on which suite."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from evals.formats.bundle import Bundle
from evals.formats.findings import Finding, InputError
from evals.formats.lint import leaks
from evals.formats.skill import Skill, locate_skill, read_skill
from evals.formats.suite import Suite, own_suite, read_suite
from evals.formats.trigger_set import Query, own_trigger_set, read_trigger_set
from evals.plans.options import OptionError


@dataclass(frozen=True)
class Comparison:
    candidate: Skill
    suite: Suite
    baseline: Skill | None = None
    # These follow the skill of each arm that has one, in order.
    chained: tuple[Skill, ...] = ()
    # The candidate's trigger set, to be kept with it.
    queries: tuple[Query, ...] = ()

    @property
    def candidate_skills(self) -> list[Skill]:
        return [self.candidate, *self.chained]

    @property
    def baseline_skills(self) -> list[Skill]:
        return [self.baseline, *self.chained] if self.baseline else []

    @property
    def warnings(self) -> list[Finding]:
        found = [
            *(w for skill in self.baseline_skills + self.candidate_skills for w in skill.warnings),
            *self.suite.warnings,
            *leaks(self.candidate, self.suite),
        ]
        return list(dict.fromkeys(found))


def read_comparison(
    candidate: Bundle,
    *,
    suite: Bundle | Suite | None = None,
    baseline: Bundle | None = None,
    chained: Sequence[Bundle] = (),
) -> Comparison:
    """With no suite named: the candidate's own, or else the baseline's."""
    skill = read_skill(candidate)
    other = read_skill(baseline) if baseline else None
    tasks = read_suite(suite, candidate) if isinstance(suite, Bundle) else suite
    tasks = tasks or own_suite(candidate)
    if tasks is None and baseline:
        tasks = own_suite(baseline)
    if tasks is None:
        raise OptionError(
            "tasks", f"{skill.name} has no suite of its own. Give one, or add a tasks.yaml to it."
        )
    return Comparison(skill, tasks, other, tuple(map(read_skill, chained)), own_queries(candidate))


def own_queries(skill: Bundle) -> tuple[Query, ...]:
    """A faulty trigger set is for `validate` to report, and stops no comparison."""
    with suppress(InputError):
        if trigger_set := own_trigger_set(locate_skill(skill)[0]):
            return read_trigger_set(trigger_set)[0]
    return ()
