"""A run's page shows these parts of its report. They hold no pairs, so they stay small."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from evals.plans.options import MOST_ROUNDS
from evals.plans.results import PairResult
from evals.plans.scores import TaskResult, TaskStatus
from evals.reports.usage import UsageTotals
from judges.statistics import Effect
from judges.tasks import Task

UNSCORED_PAIRS_LISTED = 100
USUAL_ROUNDS_TO_ADD = (1, 2, 3, 5, 10, 20)
LONGEST_CAPTION = 80


@dataclass(frozen=True)
class UnscoredPair:
    name: str
    task_index: int
    round: int
    reason: str


@dataclass(frozen=True)
class Unscored:
    count: int = 0
    listed: Sequence[UnscoredPair] = ()

    @classmethod
    def of(cls, pairs: Sequence[PairResult]) -> "Unscored":
        listed = [
            UnscoredPair(str(pair), pair.task_index, pair.round, pair.unscored_reason)
            for pair in pairs[:UNSCORED_PAIRS_LISTED]
        ]
        return cls(len(pairs), listed)


@dataclass(frozen=True)
class TaskGrade:
    outcome: str
    passed: bool
    baseline: float
    candidate: float
    remarks: Sequence[str]


@dataclass(frozen=True)
class TaskLine:
    index: int
    id: str
    status: TaskStatus
    summary: str
    effect: float | None
    scores: Sequence[float]
    reasoning: str
    faults: Sequence[str]
    grade: TaskGrade | None
    uncounted: Sequence[str] = ()
    # A runner is named only where the run has several.
    runner: str = ""
    caption: str = ""

    @property
    def only_tied(self) -> bool:
        return self.status == "undecided" and not (self.faults or any(self.scores))


def caption_of(task: Task) -> str:
    """Give the start of the prompt, for a task whose id is only a number."""
    if not re.fullmatch(r"(case-)?\d+", task.id):
        return ""
    words = " ".join(task.prompt.split())
    return words if len(words) <= LONGEST_CAPTION else f"{words[: LONGEST_CAPTION - 1]}…"


def telling_pair(result: TaskResult) -> PairResult | None:
    """Give the pair that best shows how the task came out: one that it lost, if it mostly lost."""
    scores = [(pair, pair.outcome.score) for pair in result.pairs if pair.outcome]
    if (effect := result.effect) is None:
        return next(iter(result.unscored), None)
    way = -1 if result.direction == "worse" else effect
    alike = [(pair, score) for pair, score in scores if score * way > 0] or scores
    return min(alike, key=lambda each: abs(each[1] - effect))[0]


@dataclass(frozen=True)
class MoreRounds:
    count: int
    cost: Decimal | None

    def with_other_counts(self, rounds_so_far: int) -> list["MoreRounds"]:
        usual = (count for count in USUAL_ROUNDS_TO_ADD if rounds_so_far + count <= MOST_ROUNDS)
        return [
            self if count == self.count else MoreRounds(count, self._cost_of(count))
            for count in sorted({self.count, *usual})
        ]

    def _cost_of(self, count: int) -> Decimal | None:
        return self.cost and self.cost * count / self.count


@dataclass(frozen=True)
class Breakdown:
    """A breakdown gives a comparison task by task, and what the arms and the judge used."""

    baseline_name: str
    candidate_name: str
    effect: Effect | None
    scale: float
    scored_pairs: int
    # The worst task comes first.
    tasks: Sequence[TaskLine]
    usage: Sequence[tuple[str, UsageTotals]]
    # These further rounds would settle an undecided verdict or gate.
    more_rounds: MoreRounds | None

    @property
    def counts(self) -> dict[TaskStatus, int]:
        return dict(Counter(task.status for task in self.tasks))
