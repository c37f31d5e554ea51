"""A run's scores, task by task and as a whole."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal, get_args

from evals.plans.blind_spots import BlindSpot
from evals.plans.results import PairResult
from judges import directions, scores
from judges.assertions import failures, share_passed
from judges.broken_tasks import Tally
from judges.calibration import CLEARLY_LONGER, sign
from judges.directions import Direction, Record
from judges.doubts import PairFacts, full_loss
from judges.pairs import Outcome, Side
from judges.tasks import Task
from judges.verdicts import Assessment, Verdict

TaskStatus = Literal["broken", "worse", "unscored", "undecided", "better", "pending"]
_WORST_FIRST = get_args(TaskStatus)
# This goes by a task's mean alone, so chance sways it. Only the JSON and point gates use it.
Leaning = Literal["hurt", "improved", "neutral"]
NOT_COUNTED = "not counted"
_CLEARLY_LONGER = math.log(CLEARLY_LONGER)


def exact(value: float) -> float:
    """Drop the float noise that would put a mean of exactly 0.5 on the wrong side of 0.5."""
    return round(value, 9) + 0.0


@dataclass(frozen=True)
class TaskResult:
    index: int
    task: Task
    pairs: list[PairResult]
    rounds: int
    scale: scores.Scale
    suite_size: int
    # These bear on its direction and on whether it is broken, and on no effect.
    extra_pairs: Sequence[PairResult] = ()
    is_broken: bool = False
    judge_leans_on_length: bool = False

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

    @cached_property
    def tally(self) -> Tally:
        """Every scored pair as it came out, with the extra ones."""
        return Tally.of([each.score for each in self._facts if each.score is not None], self.scale)

    @property
    def record(self) -> Record:
        fair = [pair.facts for pair in self.pairs if _is_telling(pair.facts)]
        if self.judge_leans_on_length:
            fair = [each for each in fair if abs(each.length_ratio or 0) <= _CLEARLY_LONGER]
        in_rounds = Tally.of([each.score for each in fair if each.score is not None], self.scale)
        return Record(in_rounds, self.is_broken)

    def tally_doubting(self, winner: Side, *, for_a_claim: bool = True) -> Tally:
        """Count the pairs so that no doubt favours this arm.

        A pair that it may have left unscored is its loss. One that tells nothing of the edit is
        left out, and for a claim so is one that it may have won by length.
        """
        loss, doubts_length = full_loss(winner, self.scale), self.judge_leans_on_length
        counted = (
            loss if winner in each.blamed else each.score
            for each in self._facts
            if _is_telling(each)
            and not (for_a_claim and doubts_length and _won_longer(each, winner))
        )
        return Tally.of([each for each in counted if each is not None], self.scale)

    @property
    def was_reached(self) -> bool:
        return any(each.score is not None and not each.is_exact_tie for each in self._facts)

    @property
    def spoilt_pairs(self) -> int:
        """Count the pairs that the candidate may have left unscored."""
        return sum(Side.CANDIDATE in each.blamed for each in self._facts)

    @cached_property
    def _facts(self) -> list[PairFacts]:
        return [pair.facts for pair in (*self.pairs, *self.extra_pairs)]

    @cached_property
    def direction(self) -> Direction:
        is_worse = directions.is_worse(self.tally_doubting(Side.BASELINE), self.suite_size)
        if self.is_broken or is_worse:
            return "worse"
        wins = self.tally_doubting(Side.CANDIDATE).reversed()
        return "better" if directions.is_worse(wins, self.suite_size) else "undecided"

    @property
    def status(self) -> TaskStatus:
        if not self.outcomes:
            return "unscored" if self.unscored else "pending"
        return "broken" if self.is_broken else self.direction

    @property
    def summary(self) -> str:
        """An undecided task is given as its counts, which claim nothing."""
        if self.status == "undecided":
            return str(self.tally)
        return f"{self.status}: {self.tally}" if self.outcomes else self.status

    @property
    def leaning(self) -> Leaning | None:
        """The npm tool's rule, under which an assertion that both arms miss hurts too."""
        if self.diff is None:
            return None
        if abs(self.diff) < self.scale.margin:
            return "neutral"
        return "improved" if self.diff > 0 else "hurt"

    @property
    def confidence(self) -> scores.Confidence:
        return scores.confidence(self.diffs, self.rounds, self.scale)

    @property
    def reasoning(self) -> str:
        """The reason is taken from the round that is most like the mean."""
        if (diff := self.diff) is None:
            return self.unscored[0].unscored_reason if self.unscored else "Not run yet."
        return min(self.outcomes, key=lambda outcome: abs(outcome.diff - diff)).reasoning

    @property
    def explanation(self) -> str:
        """Give a reason that can stand beside the task's result, and above its failed checks."""
        if (diff := self.diff) is None:
            return self.reasoning
        if self.scale == scores.ASSERTIONS and len(self.outcomes) > 1:
            old, new = (fmean(share_passed(o.checks[s]) for o in self.outcomes) for s in Side)
            return f"Its answers passed {new:.0%} of their checks, and the other side's {old:.0%}."

        def unlikeness(outcome: Outcome) -> tuple[bool, float]:
            return sign(outcome.diff) != sign(diff), abs(outcome.diff - diff)

        scored = ((pair.round, pair.outcome) for pair in self.pairs if pair.outcome)
        number, outcome = min(scored, key=lambda each: unlikeness(each[1]))
        rounds_agree = len({each.diff for each in self.outcomes}) == 1
        return outcome.reasoning if rounds_agree else f"In round {number}: {outcome.reasoning}"

    @cached_property
    def assertion_failures(self) -> Counter[str]:
        """Count the rounds in which the candidate failed each assertion."""
        missed = (dict.fromkeys(failures(each.checks[Side.CANDIDATE])) for each in self.outcomes)
        return Counter(text for texts in missed for text in texts)

    @property
    def misses(self) -> list[str]:
        """Name the assertions that the candidate failed in any round."""
        rounds = len(self.outcomes)
        shared = Counter(
            text for each in self.outcomes for text in set(failures(each.checks[Side.BASELINE]))
        )
        return [
            f"✗ {text}"
            + (f" (in {count} of {rounds} rounds)" if count < rounds else "")
            + (", which the other side misses too" if shared[text] >= count else "")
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
        return [f"✓ passes the hidden tests, which the other answer fails{some}"]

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


def _is_telling(pair: PairFacts) -> bool:
    return not (pair.denied or pair.is_exact_tie)


def _won_longer(pair: PairFacts, side: Side) -> bool:
    way = 1 if side is Side.CANDIDATE else -1
    return way * (pair.score or 0) > 0 and way * (pair.length_ratio or 0) > _CLEARLY_LONGER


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
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @property
    def tasks_worst_first(self) -> list[TaskResult]:
        def rank(task: TaskResult) -> tuple[int, bool, float, float]:
            # Extra pairs count here, so that a task which they have cleared does not lead.
            lead = (task.tally.won - task.tally.lost) / max(task.tally.pairs, 1)
            return _WORST_FIRST.index(task.status), not task.misses, lead, task.effect or 0

        return sorted(self.tasks, key=rank)

    @cached_property
    def counts(self) -> Counter[TaskStatus]:
        return Counter(task.status for task in self.tasks)

    @cached_property
    def leanings(self) -> Counter[Leaning | None]:
        return Counter(task.leaning for task in self.tasks)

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
