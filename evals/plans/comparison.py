"""What is compared, on which suite."""

from dataclasses import dataclass

from evals.formats.bundle import Bundle
from evals.formats.findings import Finding
from evals.formats.lint import lint_pair
from evals.formats.skill import Skill, read_skill
from evals.formats.suite import Suite, own_suite, read_suite
from evals.plans.options import OptionError


@dataclass(frozen=True)
class Comparison:
    candidate: Skill
    suite: Suite
    baseline: Skill | None = None

    @property
    def digests(self) -> list[str | None]:
        return [
            part.digest if part else None for part in (self.candidate, self.suite, self.baseline)
        ]

    @property
    def warnings(self) -> list[Finding]:
        found = [
            *(self.baseline.warnings if self.baseline else ()),
            *self.candidate.warnings,
            *self.suite.warnings,
            *lint_pair(self.candidate, self.suite),
        ]
        return list(dict.fromkeys(found))


def read_comparison(
    candidate: Bundle, *, suite: Bundle | None = None, baseline: Bundle | None = None
) -> Comparison:
    """With no suite named: the candidate's own, or else the baseline's."""
    skill = read_skill(candidate)
    other = read_skill(baseline) if baseline else None
    tasks = read_suite(suite, candidate) if suite else own_suite(candidate)
    if tasks is None and baseline:
        tasks = own_suite(baseline)
    if tasks is None:
        raise OptionError(
            "tasks", f"{skill.name} has no suite of its own. Give one, or add a tasks.yaml to it."
        )
    return Comparison(skill, tasks, other)
