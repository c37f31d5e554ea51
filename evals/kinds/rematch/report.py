"""A rematch is reported as a comparison is, under other names."""

from evals.kinds.comparison.summary import AGAINST_A_SKILL, ComparisonSummary
from judges.verdicts import Verdict


class RematchSummary(ComparisonSummary):
    @property
    def candidate_name(self) -> str:
        return "The new sample"

    @property
    def baseline_name(self) -> str:
        return "the old one"

    @property
    def claims(self) -> dict[Verdict, str]:
        unproven = "Too close to call whether the new sample differs from the old one"
        return AGAINST_A_SKILL | {Verdict.UNPROVEN: unproven}
