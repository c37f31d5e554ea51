"""What steps yield, and how a pair's results make its outcome."""

from collections.abc import Iterable, Sequence

from evals.models import Outcome, Step
from evals.plans.plan import Plan, Side
from evals.runners.answers import Answer
from judges import pairwise, scores
from judges.assertions import Check, failures
from judges.values import Value


class Answered(Value):
    answer: Answer
    checks: tuple[Check, ...]


def answers_of(steps: Iterable[Step]) -> dict[Side, Answered]:
    return {
        Side(step.side): Answered.model_validate(step.result)
        for step in steps
        if step.kind == Step.Kind.ANSWER and step.result
    }


def judgements_of(steps: Iterable[Step]) -> dict[Side, pairwise.Judgement]:
    """By the side whose answer was shown first."""
    return {
        Side(step.side): pairwise.Judgement.model_validate(step.result)
        for step in steps
        if step.kind == Step.Kind.JUDGEMENT and step.result
    }


def outcome_of(plan: Plan, steps: Sequence[Step]) -> Outcome:
    answers = answers_of(steps)
    baseline, candidate = answers[Side.BASELINE].checks, answers[Side.CANDIDATE].checks
    if judgements := judgements_of(steps):
        judged = pairwise.pair_score(judgements.get(Side.CANDIDATE), judgements.get(Side.BASELINE))
        score = scores.with_assertions(judged, baseline, candidate, plan.scale)
        diff = scores.capped(score, candidate, plan.scale)
        reasoning = _reasoning(judgements)
    else:
        score = diff = scores.assertion_score(baseline, candidate)
        reasoning = (
            f"The candidate passed {_passed(candidate)} of {len(candidate)} assertions, "
            f"the baseline {_passed(baseline)}."
        )
    return Outcome(
        score=score,
        diff=diff,
        reasoning=reasoning,
        checks={side: answers[side].checks for side in Side},
        cut_off=tuple(side for side in Side if answers[side].answer.stop == "cut-off"),
    )


def _passed(checks: tuple[Check, ...]) -> int:
    return len(checks) - len(failures(checks))


def _reasoning(judgements: dict[Side, pairwise.Judgement]) -> str:
    """The firmest judgement's reason, and who its "A" was, which the judge never knew."""
    first = max(sorted(judgements), key=lambda side: abs(judgements[side].lead_of_first))
    winners = [judgement.winner for judgement in judgements.values()]
    by_position = winners in (["A", "A"], ["B", "B"])
    caveat = "; the judge chose the same position in both orders" if by_position else ""
    return f"{judgements[first].rationale} (A is the {first}{caveat})"
