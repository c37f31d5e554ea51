"""A trial is reported as a comparison is, under other names."""

from evals.kinds.comparison.reporting.summary import AGAINST_A_SKILL, Claims, ComparisonSummary


class TrialSummary(ComparisonSummary):
    @property
    def candidate_name(self) -> str:
        return "The edit" if self.plan.tries_an_edit else super().candidate_name

    @property
    def baseline_name(self) -> str:
        return str(self.run.candidate) if self.plan.tries_an_edit else super().baseline_name

    @property
    def claims(self) -> Claims:
        return AGAINST_A_SKILL if self.plan.tries_an_edit else super().claims
