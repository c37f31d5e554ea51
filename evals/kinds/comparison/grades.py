"""A grade says how a graded task came out, by dimension and against earlier runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from evals.plans.scored_plan import ScoredPlan
from evals.plans.scores import Scores, TaskResult, exact
from judges.calibration import sign
from judges.pairs import Side
from judges.rubric import ADHERENCE, rubric_of, shortfall
from judges.tasks import Task

MATURE_FROM = 95
RUNS_TO_MATURE = 3
# Totals this close together are flat.
FLAT_WITHIN = 3


@dataclass(frozen=True)
class GradeLine:
    name: str
    # An expectation is labelled with its sentence.
    label: str
    max_score: float
    baseline: float
    candidate: float

    @property
    def delta(self) -> float:
        return exact(self.candidate - self.baseline)

    @property
    def is_outside_the_effect(self) -> bool:
        return self.name == ADHERENCE

    @property
    def change(self) -> str:
        return f"{self.delta:+.4g}" if self.delta else "0"


class EarlierTotal(NamedTuple):
    total: float
    # These clauses say what has changed since, apart from the skill.
    other_changes: Sequence[str]


@dataclass(frozen=True)
class Grade:
    result: TaskResult
    is_between_versions: bool
    # These are the candidate's totals in earlier runs of this task and skill, the latest first.
    earlier_totals: Sequence[EarlierTotal] = ()

    @property
    def task(self) -> Task:
        return self.result.task

    @cached_property
    def dimensions(self) -> list[GradeLine]:
        outcomes = self.result.outcomes

        def mean_points(side: Side, name: str) -> float:
            return fmean(outcome.points[side][name] for outcome in outcomes)

        return [
            GradeLine(
                name=each.name,
                label=each.label,
                max_score=each.max_score,
                baseline=mean_points(Side.BASELINE, each.name),
                candidate=mean_points(Side.CANDIDATE, each.name),
            )
            for each in rubric_of(self.task).dimensions
        ]

    @cached_property
    def total(self) -> GradeLine:
        baseline = exact(sum(line.baseline for line in self.dimensions))
        candidate = exact(sum(line.candidate for line in self.dimensions))
        return GradeLine(
            name="total", label="Total", max_score=100, baseline=baseline, candidate=candidate
        )

    @property
    def shortfall(self) -> str:
        delta = None if self.is_between_versions else self.total.delta
        return shortfall(rubric_of(self.task), self.total.candidate, delta)

    @property
    def passed(self) -> bool:
        return not self.shortfall

    @property
    def is_binding(self) -> bool:
        """Only a criteria.json sets a bar that a run can fail on."""
        return rubric_of(self.task).pass_threshold is not None

    @property
    def trend(self) -> float | None:
        earlier = self.earlier_totals
        return exact(self.total.candidate - earlier[0].total) if earlier else None

    @property
    def weakest(self) -> GradeLine | None:
        line = min(self.dimensions, key=lambda line: line.candidate / line.max_score)
        return line if exact(line.max_score - line.candidate) else None

    @property
    def is_mature(self) -> bool:
        earlier = (each.total for each in self.earlier_totals)
        totals = [self.total.candidate, *earlier][:RUNS_TO_MATURE]
        is_flat = len(totals) == RUNS_TO_MATURE and max(totals) - min(totals) <= FLAT_WITHIN
        return is_flat and min(totals) >= MATURE_FROM

    @property
    def outcome(self) -> str:
        return "PASS" if self.passed else f"FAIL ({self.shortfall})"

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if (trend := self.trend) is not None:
            arrow = {1: "↑", -1: "↓", 0: "→"}[sign(trend)]
            remarks.append(f"Trend: {arrow} {trend:+.3g} since the run before.")
            remarks += (f"Meanwhile {each}." for each in self.earlier_totals[0].other_changes)
        if line := self.weakest:
            remarks.append(f"Weakest: {line.label}, {line.candidate:.3g} of {line.max_score:.3g}.")
        if self.is_mature:
            remarks.append(
                f"The skill looks mature on this task: {MATURE_FROM} or more, and flat for "
                f"{RUNS_TO_MATURE} runs."
            )
        return remarks


def grades_of(plan: ScoredPlan, scores: Scores) -> dict[int, Grade]:
    """Give the grade of each task that has been graded, by the task's index."""
    return {result.index: grade for result in scores.tasks if (grade := grade_of(plan, result))}


def grade_of(plan: ScoredPlan, result: TaskResult) -> Grade | None:
    if not any(outcome.points for outcome in result.outcomes):
        return None
    return Grade(result, is_between_versions=bool(plan.arms[Side.BASELINE].skill_names))
