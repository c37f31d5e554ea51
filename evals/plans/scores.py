"""A run's scores, task by task and as a whole."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

from evals.plans.blind_spots import BlindSpot
from evals.plans.results import PairResult
from judges import scores
from judges.assertions import failures
from judges.broken_tasks import Tally
from judges.pairs import Outcome, Side
from judges.tasks import Task
from judges.verdicts import Assessment, Verdict

TaskStatus = Literal["broken", "hurt", "improved", "neutral", "unscored", "pending"]
_WORST_FIRST: list[TaskStatus] = ["broken", "hurt", "unscored", "improved", "neutral", "pending"]
NOT_COUNTED = "not counted"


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
    # These bear on whether it is broken, and on nothing else.
    extra_pairs: Sequence[PairResult] = ()
    is_broken: bool = False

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
    def pair_scores(self) -> list[float]:
        return [outcome.score for outcome in self.outcomes]

    @cached_property
    def effect(self) -> float | None:
        return exact(fmean(self.pair_scores)) if self.outcomes else None

    @property
    def tally(self) -> Tally:
        extra = [pair.outcome.score for pair in self.extra_pairs if pair.outcome]
        return Tally.of([*self.pair_scores, *extra], self.scale)

    @property
    def status(self) -> TaskStatus:
        return "broken" if self.is_broken else self._status_at(self.effect)

    @property
    def status_by_diff(self) -> TaskStatus:
        """The npm tool's rule, under which an assertion that both arms miss hurts too."""
        return self._status_at(self.diff)

    def _status_at(self, mean: float | None) -> TaskStatus:
        if mean is None:
            return "unscored" if self.unscored else "pending"
        return task_status_of(mean, self.scale.margin)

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
    def faults(self) -> list[str]:
        if not self.is_broken:
            return self.misses
        extra = f", {len(self.extra_pairs)} of them extra" if self.extra_pairs else ""
        return [f"Lost {self.tally.lost} of {self.tally.pairs} pairs{extra}.", *self.misses]

    @property
    def misses(self) -> list[str]:
        """Name the failed assertions, since the round that gave the reason may have had none."""
        rounds = len(self.outcomes)
        shared = Counter(
            text for each in self.outcomes for text in set(failures(each.checks[Side.BASELINE]))
        )
        return [
            f"✗ {text}"
            + (f" (in {count} of {rounds} rounds)" if count < rounds else "")
            + (", which the baseline misses too" if shared[text] >= count else "")
            for text, count in self.assertion_failures.items()
        ]

    @property
    def tests_gained(self) -> list[str]:
        """The judge never sees hidden tests, so its reason cannot say that they decided a pair."""
        passes = [
            [any(c.is_of_hidden_tests and c.passed for c in each.checks[side]) for side in Side]
            for each in self.outcomes
        ]
        if not (count := passes.count([False, True])):
            return []
        some = f" (in {count} of {len(passes)} rounds)" if count < len(passes) else ""
        return [f"✓ passes the hidden tests, which the baseline fails{some}"]

    @property
    def uncounted(self) -> list[str]:
        """Say how the candidate did on each check that stays out of the score."""
        results: dict[str, list[bool]] = {}
        for outcome in self.outcomes:
            for check in outcome.checks[Side.CANDIDATE]:
                if not check.counts:
                    results.setdefault(check.requirement, []).append(check.passed)
        return [
            f"{'✓' if all(passes) else '✗'} {text}"
            + (f" (in {passes.count(False)} of {len(passes)} rounds)" if len({*passes}) > 1 else "")
            + f" ({NOT_COUNTED})"
            for text, passes in results.items()
        ]


@dataclass(frozen=True)
class Scores:
    tasks: list[TaskResult]
    assessment: Assessment
    rounds: int
    scale: scores.Scale
    blind_spots: Sequence[BlindSpot] = ()

    def with_findings(self, blind_spots: Sequence[BlindSpot], broken: Collection[str]) -> "Scores":
        """With a blind spot, that no effect was seen does not show that there is none."""
        found = self.assessment
        if blind_spots and found.verdict is Verdict.NO_EFFECT:
            # Where nothing was asked, the effect of zero was only a deduction.
            effect = found.effect if found.scored else None
            found = replace(found, verdict=Verdict.UNPROVEN, effect=effect)
        tasks = [
            replace(each, is_broken=True) if each.task.id in broken else each for each in self.tasks
        ]
        return replace(self, tasks=tasks, assessment=found, blind_spots=blind_spots)

    @property
    def broken_tasks(self) -> list[str]:
        return [each.task.id for each in self.tasks if each.is_broken]

    @property
    def tallies(self) -> dict[int, Tally]:
        return {each.index: each.tally for each in self.tasks}

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @property
    def tasks_worst_first(self) -> list[TaskResult]:
        return sorted(
            self.tasks, key=lambda task: (_WORST_FIRST.index(task.status), -abs(task.effect or 0))
        )

    @cached_property
    def counts(self) -> Counter[TaskStatus]:
        return Counter(task.status for task in self.tasks)

    @cached_property
    def counts_by_diff(self) -> Counter[TaskStatus]:
        return Counter(task.status_by_diff for task in self.tasks)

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
