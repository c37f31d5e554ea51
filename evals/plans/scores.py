"""A run's scores, task by task and as a whole."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from evals.plans.results import PairResult
from judges import scores
from judges.assertions import failures
from judges.pairs import Outcome, Side
from judges.tasks import Task
from judges.verdicts import Assessment, Verdict

TaskStatus = Literal["hurt", "improved", "neutral", "unscored", "pending"]
_WORST_FIRST: list[TaskStatus] = ["hurt", "unscored", "improved", "neutral", "pending"]


def exact(value: float) -> float:
    """Drop the float noise that would put a mean of exactly 0.5 on the wrong side of 0.5."""
    return round(value, 9) + 0.0


def task_status_of(diff: float, margin: float) -> TaskStatus:
    if abs(diff) < margin:
        return "neutral"
    return "improved" if diff > 0 else "hurt"


@dataclass(frozen=True)
class TaskResult:
    index: int
    task: Task
    pairs: list[PairResult]
    rounds: int
    scale: scores.Scale

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome for pair in self.pairs if (outcome := pair.outcome)]

    @property
    def unscored(self) -> list[PairResult]:
        return [pair for pair in self.pairs if pair.unscored_reason]

    @property
    def diffs(self) -> list[float]:
        return [outcome.diff for outcome in self.outcomes]

    @cached_property
    def diff(self) -> float | None:
        return exact(fmean(self.diffs)) if self.outcomes else None

    @property
    def status(self) -> TaskStatus:
        if self.diff is None:
            return "unscored" if self.unscored else "pending"
        return task_status_of(self.diff, self.scale.margin)

    @property
    def confidence(self) -> scores.Confidence:
        return scores.confidence(self.diffs, self.rounds, self.scale)

    @property
    def reasoning(self) -> str:
        """The judge's reason is taken from the round that is most like the mean."""
        if (diff := self.diff) is None:
            return self.unscored[0].unscored_reason if self.unscored else "Not run yet."
        return min(self.outcomes, key=lambda outcome: abs(outcome.diff - diff)).reasoning

    @cached_property
    def assertion_failures(self) -> Counter[str]:
        """Count the rounds in which the candidate failed each assertion."""
        missed = (dict.fromkeys(failures(each.checks[Side.CANDIDATE])) for each in self.outcomes)
        return Counter(text for texts in missed for text in texts)

    @property
    def misses(self) -> list[str]:
        """Name the failed assertions, since the round that gave the reason may have had none."""
        rounds = len(self.outcomes)
        return [
            f"✗ {text}" + (f" (in {count} of {rounds} rounds)" if count < rounds else "")
            for text, count in self.assertion_failures.items()
        ]


@dataclass(frozen=True)
class Scores:
    tasks: list[TaskResult]
    assessment: Assessment
    rounds: int
    scale: scores.Scale

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @property
    def tasks_worst_first(self) -> list[TaskResult]:
        return sorted(
            self.tasks, key=lambda task: (_WORST_FIRST.index(task.status), -abs(task.diff or 0))
        )

    @cached_property
    def counts(self) -> dict[TaskStatus, int]:
        found = Counter(task.status for task in self.tasks)
        return {status: found[status] for status in _WORST_FIRST}

    @property
    def scored_tasks(self) -> list[TaskResult]:
        return [task for task in self.tasks if task.diff is not None]

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for task in self.tasks for outcome in task.outcomes]

    @property
    def avg_diff(self) -> float | None:
        diffs = [task.diff for task in self.tasks if task.diff is not None]
        return exact(fmean(diffs)) if diffs else None

    @property
    def confidence(self) -> scores.Confidence:
        diffs = [outcome.diff for outcome in self.outcomes]
        return scores.confidence(diffs, self.rounds, self.scale)

    def cut_off(self, side: Side) -> int:
        return sum(side in outcome.cut_off for outcome in self.outcomes)
