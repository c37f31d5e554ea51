"""The summary of a comparison, which every report and page shows."""

from dataclasses import replace

from django.utils.functional import cached_property

from evals.kinds.comparison.grades import Grade, grades_of
from evals.kinds.comparison.history import earlier_totals
from evals.plans.results import GateResult
from evals.reports.summary import ScoredSummary
from judges.pairs import Side
from judges.verdicts import Verdict

_AGAINST_NO_SKILL = {
    Verdict.HELPS: "{candidate} helps on this suite",
    Verdict.HURTS: "{candidate} hurts on this suite",
    Verdict.NO_EFFECT: "{candidate} makes no real difference on this suite",
    Verdict.UNPROVEN: "Too close to call whether {candidate} helps",
}
AGAINST_A_SKILL = {
    Verdict.HELPS: "{candidate} beats {baseline} on this suite",
    Verdict.HURTS: "{candidate} is worse than {baseline} on this suite",
    Verdict.NO_EFFECT: "{candidate} is no different from {baseline} on this suite",
    Verdict.UNPROVEN: "Too close to call whether {candidate} beats {baseline}",
}


class ComparisonSummary(ScoredSummary):
    @property
    def candidate_name(self) -> str:
        first = str(self.run.candidate) if self.run.baseline else self.run.skill_name
        return " + ".join([first, *self.plan.arms[Side.CANDIDATE].skill_names[1:]])

    @property
    def baseline_name(self) -> str:
        chained = self.plan.arms[Side.BASELINE].skill_names[1:]
        return " + ".join([str(self.run.baseline or "no skill"), *chained])

    @property
    def claims(self) -> dict[Verdict, str]:
        """The sentence for each verdict, with places for the two names."""
        return AGAINST_A_SKILL if self.run.baseline else _AGAINST_NO_SKILL

    @cached_property
    def grades(self) -> dict[int, Grade]:
        """The graded tasks by their indices, each with its totals in earlier runs."""
        grades = grades_of(self.plan, self.scores)
        if not grades or self.rounds < self.run.rounds:
            return grades
        earlier = earlier_totals(self.run, self.plan.tasks)
        return {
            index: replace(grade, earlier_totals=earlier[grade.task.id])
            for index, grade in grades.items()
        }

    @property
    def gate(self) -> GateResult:
        return self.plan.gate(self.scores)
