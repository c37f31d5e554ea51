"""This scorer needs no judge: a pair scores the difference in the assertions that it passed."""

from collections.abc import Mapping
from typing import Any, Self

from judges.assertions import Check, counted, share_passed
from judges.pairs import Outcome, Side
from judges.scorers.interface import CheckedAnswer, Scorer
from judges.scores import ASSERTIONS, assertion_score
from judges.tasks import Task


class AssertionsScorer(Scorer):
    name: str = "assertions"

    @classmethod
    def create(cls) -> Self:
        return cls(scale=ASSERTIONS)

    @property
    def description(self) -> str:
        return "scored by assertions alone"

    def outcome(
        self, task: Task, answers: Mapping[Side, CheckedAnswer], judgements: Mapping[Side, Any]
    ) -> Outcome:
        baseline, candidate = answers[Side.BASELINE].checks, answers[Side.CANDIDATE].checks
        score = assertion_score(baseline, candidate, self.scale)
        return Outcome(
            score=score,
            diff=score,
            reasoning=_reasoning(baseline, candidate),
            checks={side: answers[side].checks for side in Side},
        )


def _reasoning(baseline: tuple[Check, ...], candidate: tuple[Check, ...]) -> str:
    if all(check.reward is not None for check in candidate):
        rewards = share_passed(candidate), share_passed(baseline)
        return "The candidate's reward is {:g}, the baseline's {:g}.".format(*rewards)
    return (
        f"The candidate passed {_passed(candidate)} of {len(counted(candidate))} assertions, "
        f"the baseline {_passed(baseline)}."
    )


def _passed(checks: tuple[Check, ...]) -> int:
    return sum(check.passed for check in counted(checks))
