"""These types hold what a run's steps and pairs have yielded, and how the run ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Generic, NamedTuple, Protocol

from evals.documents import Stored
from evals.formats.suites.suite import Suite
from evals.plans.blind_spots import BlindSpot
from judges.calibration import Frequency
from judges.doubts import PairFacts
from judges.pairs import Outcome, Side
from judges.statistics import Effect
from judges.tasks import Task
from judges.verdicts import Verdict, is_incomplete

# A command exits with one of these.
PASSED = 0
GATE_FAILED = 1
NO_VERDICT = 2


class StepKind(StrEnum):
    ANSWER = "answer"
    JUDGEMENT = "judgement"


class FailureCode(StrEnum):
    """This says why a step has no result. Steps store these values."""

    # The provider was down, or kept limiting our rate.
    OUTAGE = "outage"
    # The provider turned this one request down, as it does one that is too long.
    REJECTED = "rejected"
    # The output limit came before any text or work.
    NEVER_BEGAN = "never-began"
    # The answer came, and a check could not be made on it.
    UNCHECKED = "unchecked"
    # The answer kept its user or its mocks busy past their limit.
    ENDLESS = "endless"
    # The reply was a refusal, or was not in the form that was asked for.
    UNUSABLE_REPLY = "unusable-reply"
    # This one request or workspace failed in another way, while others did not.
    OTHER = "other"
    UNRECORDED = ""


class Failure(NamedTuple):
    kind: StepKind
    side: Side
    code: FailureCode


@dataclass(frozen=True)
class PairResult:
    """A pair that has ended has an outcome or an unscored reason, if its run scores at all."""

    # A pair that has not been laid out yet has no id.
    id: int | None
    task_index: int
    task: Task
    round: int
    outcome: Outcome | None
    unscored_reason: str
    failures: tuple[Failure, ...] = ()

    def __str__(self) -> str:
        return f"{self.task.id}, round {self.round}"

    @property
    def has_ended(self) -> bool:
        return bool(self.outcome or self.unscored_reason)

    @property
    def blamed(self) -> set[Side]:
        """What one of these arms did may be why the pair is unscored."""
        own = [
            f for f in self.failures if f.code not in (FailureCode.OUTAGE, FailureCode.UNRECORDED)
        ]
        if any(each.kind is StepKind.JUDGEMENT for each in own):
            return set(Side)
        hit_both_alike = len(own) == len(Side) and own[0].code is own[1].code
        return set() if hit_both_alike else {each.side for each in own}

    @cached_property
    def facts(self) -> PairFacts:
        if (outcome := self.outcome) is None:
            return PairFacts(None, blamed=self.blamed)
        denied = [side for side in Side if outcome.activities and outcome.was_denied(side)]
        return PairFacts(outcome.score, (), denied, outcome.length_ratio, outcome.is_exact_tie)


@dataclass(frozen=True)
class StepResult(Generic[Stored]):
    task_index: int
    round: int
    side: Side
    value: Stored


@dataclass(frozen=True)
class ServedModels:
    """These are the models that really replied, as their provider named them in its replies."""

    baseline: tuple[str, ...] = ()
    candidate: tuple[str, ...] = ()
    judge: tuple[str, ...] = ()

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple(sorted({*self.baseline, *self.candidate}))


class RunRecords(Protocol):
    """A plan decides its run's result from these."""

    @property
    def rounds(self) -> int: ...

    @property
    def pairs(self) -> Sequence[PairResult]: ...

    @property
    def extra_pairs(self) -> Sequence[PairResult]:
        """These were bought for single tasks, after the last round."""

    def answers(self, shape: type[Stored]) -> list[StepResult[Stored]]:
        """Give what the finished answer steps have stored."""

    def unusable_replies(self) -> Frequency:
        """Count the unusable replies among the calls that the run paid for."""

    def served_models(self) -> ServedModels: ...


@dataclass(frozen=True)
class RunResult:
    exit_code: int
    verdict: Verdict | None = None
    effect: Effect | None = None
    # A run may have made a suite, which is then kept with its skill.
    suite: Suite | None = None
    blind_spots: Sequence[BlindSpot] = ()
    broken_tasks: Sequence[str] = ()


@dataclass(frozen=True)
class GateResult:
    # This says whether there was a gate that the run could have failed.
    is_set: bool
    reasons: list[str]
    # A gate may pass in spite of these, and must then say so.
    reservations: Sequence[str] = ()
    had_too_few_pairs_to_fail: bool = False

    @property
    def passed(self) -> bool:
        return not self.reasons


def has_enough_results(pairs: Sequence[PairResult]) -> bool:
    """Say whether so few pairs failed that the rest may speak for the run."""
    unscored = sum(bool(pair.unscored_reason) for pair in pairs)
    return not is_incomplete(len(pairs) - unscored, unscored)
