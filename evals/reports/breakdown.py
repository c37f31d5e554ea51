"""A run's page shows these parts of its report. They hold no pairs, so they stay small."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from evals.plans.results import PairResult
from evals.plans.scores import TaskStatus
from evals.reports.usage import UsageTotals
from judges.statistics import Effect

UNSCORED_PAIRS_LISTED = 100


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
    effect: float | None
    scores: Sequence[float]
    reasoning: str
    faults: Sequence[str]
    grade: TaskGrade | None
    uncounted: Sequence[str] = ()
    # A runner is named only where the run has several.
    runner: str = ""


@dataclass(frozen=True)
class MoreRounds:
    count: int
    cost: Decimal | None


@dataclass(frozen=True)
class Breakdown:
    """This is a comparison task by task, and what each party used."""

    baseline_name: str
    candidate_name: str
    effect: Effect | None
    scale: float
    scored_pairs: int
    # The worst comes first.
    tasks: Sequence[TaskLine]
    usage: Sequence[tuple[str, UsageTotals]]
    # This many would settle an open question.
    more_rounds: MoreRounds | None

    @property
    def counts(self) -> dict[TaskStatus, int]:
        return dict(Counter(task.status for task in self.tasks))
