"""A trial is reported as a comparison is, under other names."""

from evals.kinds.comparison.summary import AGAINST_A_SKILL, Claims, ComparisonSummary
from evals.kinds.trial.plan import TrialPlan


class TrialSummary(ComparisonSummary):
    @property
    def _is_of_an_edit(self) -> bool:
        return self.run.plan_as(TrialPlan).edit is not None

    @property
    def candidate_name(self) -> str:
        return "The edit" if self._is_of_an_edit else super().candidate_name

    @property
    def baseline_name(self) -> str:
        return str(self.run.candidate) if self._is_of_an_edit else super().baseline_name

    @property
    def claims(self) -> Claims:
        return AGAINST_A_SKILL if self._is_of_an_edit else super().claims
