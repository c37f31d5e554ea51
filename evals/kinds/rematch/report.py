"""A rematch is reported as a comparison is, under other names."""

from dataclasses import replace

from evals.kinds.comparison.reporting.summary import AGAINST_A_SKILL, Claims, ComparisonSummary


class RematchSummary(ComparisonSummary):
    @property
    def candidate_name(self) -> str:
        return "The new sample"

    @property
    def baseline_name(self) -> str:
        return "the old one"

    @property
    def claims(self) -> Claims:
        unproven = "Too close to call whether the new sample differs from the old one"
        return replace(AGAINST_A_SKILL, too_close=unproven)
