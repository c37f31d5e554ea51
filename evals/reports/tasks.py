"""How one task came out over its rounds."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal

from evals.models import Outcome, Pair
from evals.plans.plan import Side
from judges import scores
from judges.assertions import failures
from judges.tasks import Task

Standing = Literal["hurt", "improved", "neutral", "unscored", "pending"]


def exact(value: float) -> float:
    """Without the float noise that would put a mean of exactly 0.5 on the wrong side of 0.5."""
    return round(value, 9) + 0.0


def standing_of(diff: float, margin: float) -> Standing:
    if abs(diff) < margin:
        return "neutral"
    return "improved" if diff > 0 else "hurt"


@dataclass(frozen=True)
class TaskResult:
    index: int
    task: Task
    pairs: list[Pair]
    rounds: int
    scale: scores.Scale

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome for pair in self.pairs if (outcome := pair.outcome)]

    @property
    def unscored(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.unscored_reason]

    @property
    def diffs(self) -> list[float]:
        return [outcome.diff for outcome in self.outcomes]

    @cached_property
    def diff(self) -> float | None:
        return exact(fmean(self.diffs)) if self.outcomes else None

    @property
    def standing(self) -> Standing:
        if self.diff is None:
            return "unscored" if self.unscored else "pending"
        return standing_of(self.diff, self.scale.margin)

    @property
    def confidence(self) -> scores.Confidence:
        return scores.confidence(self.diffs, self.rounds, self.scale)

    @property
    def reasoning(self) -> str:
        """From the round that is most like the mean."""
        if (diff := self.diff) is None:
            return self.unscored[0].unscored_reason if self.unscored else "Not run yet."
        return min(self.outcomes, key=lambda outcome: abs(outcome.diff - diff)).reasoning

    @cached_property
    def assertion_failures(self) -> Counter[str]:
        """The candidate's, and in how many rounds."""
        missed = (dict.fromkeys(failures(each.checks[Side.CANDIDATE])) for each in self.outcomes)
        return Counter(text for texts in missed for text in texts)

    @property
    def misses(self) -> list[str]:
        """For a reader, beside the reasoning of one round that may have had none."""
        rounds = len(self.outcomes)
        return [
            f"✗ {text}" + (f" (in {count} of {rounds} rounds)" if count < rounds else "")
            for text, count in self.assertion_failures.items()
        ]
