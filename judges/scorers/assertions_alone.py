"""This scorer needs no judge: a pair scores the difference in the assertions that it passed."""

from collections.abc import Mapping
from typing import Any, Self

from judges.assertions import Check, counted, share_passed
from judges.naming import opening_with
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
            reasoning=_reasoning(answers[Side.BASELINE], answers[Side.CANDIDATE]),
            checks={side: answers[side].checks for side in Side},
        )


def _reasoning(baseline: CheckedAnswer, candidate: CheckedAnswer) -> str:
    own, other = opening_with(candidate.label), baseline.label
    if all(check.reward is not None for check in candidate.checks):
        rewards = share_passed(candidate.checks), share_passed(baseline.checks)
        return f"{own} got the reward {rewards[0]:g}, and {other} {rewards[1]:g}."
    count = len(counted(candidate.checks))
    return (
        f"{own} passed {_passed(candidate.checks)} of {count} check{'s' * (count != 1)}, and "
        f"{other} passed {_passed(baseline.checks)}."
    )


def _passed(checks: tuple[Check, ...]) -> int:
    return sum(check.passed for check in counted(checks))
