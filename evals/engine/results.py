"""What steps yield, and how a pair's results make its outcome."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from evals.models import Outcome, Step
from evals.plans.plan import Plan, Side
from evals.runners.answers import Answer
from judges import calibration, pairwise, rubric, scores
from judges.assertions import Check, failures
from judges.tasks import Task
from judges.values import Value

Shape = TypeVar("Shape", bound=Value)


class Answered(Value):
    answer: Answer
    checks: tuple[Check, ...]


class Finished(Protocol):
    @property
    def kind(self) -> str: ...
    @property
    def side(self) -> str: ...
    @property
    def result(self) -> object: ...


def results_of(steps: Iterable[Finished], kind: Step.Kind, shape: type[Shape]) -> dict[Side, Shape]:
    found = {step.side: step.result for step in steps if step.kind == kind and step.result}
    return {side: shape.model_validate(found[side]) for side in Side if side in found}


def answers_of(steps: Iterable[Finished]) -> dict[Side, Answered]:
    return results_of(steps, Step.Kind.ANSWER, Answered)


def judgements_of(steps: Iterable[Finished]) -> dict[Side, pairwise.Judgement]:
    """By the side whose answer was shown first."""
    return results_of(steps, Step.Kind.JUDGEMENT, pairwise.Judgement)


def gradings_of(steps: Iterable[Finished]) -> dict[Side, rubric.Grading]:
    return results_of(steps, Step.Kind.JUDGEMENT, rubric.Grading)


def outcome_of(plan: Plan, task: Task, steps: Sequence[Finished]) -> Outcome:
    answers = answers_of(steps)
    baseline, candidate = answers[Side.BASELINE].checks, answers[Side.CANDIDATE].checks
    if plan.judge:
        found = _graded(task, steps) if plan.is_graded else _compared(plan, steps, answers)
        score = scores.with_assertions(found["judged"], baseline, candidate, plan.scale)
        diff = scores.capped(score, candidate, plan.scale)
    else:
        score = diff = scores.assertion_score(baseline, candidate)
        found = {
            "reasoning": f"The candidate passed {_passed(candidate)} of {len(candidate)} "
            f"assertions, the baseline {_passed(baseline)}."
        }
    cut_off = {side: each.answer for side, each in answers.items() if each.answer.stop == "cut-off"}
    return Outcome(
        score=score,
        diff=diff,
        checks={side: answers[side].checks for side in Side},
        cut_off=tuple(cut_off),
        limits_met=tuple(a.limit_met or f"{plan.max_tokens:,} tokens" for a in cut_off.values()),
        **found,
    )


def _passed(checks: tuple[Check, ...]) -> int:
    return len(checks) - len(failures(checks))


def _compared(
    plan: Plan, steps: Sequence[Finished], answers: dict[Side, Answered]
) -> dict[str, Any]:
    """With the firmest judgement's reason, and who its "A" was, which the judge never knew."""
    judgements = judgements_of(steps)
    judged = pairwise.pair_score(judgements.get(Side.CANDIDATE), judgements.get(Side.BASELINE))
    first = max(judgements, key=lambda side: abs(judgements[side].lead_of_first))
    winners = [judgement.winner for judgement in judgements.values()]
    by_position = winners in (["A", "A"], ["B", "B"])
    has_both = len(winners) == len(Side)
    caveat = "; the judge chose the same position in both orders" if by_position else ""
    name = plan.label_of(first)
    return {
        "judged": judged,
        "reasoning": f"{judgements[first].rationale} (A is {name}{caveat})",
        "orders_agree": sorted(winners) in (["A", "B"], ["tie", "tie"]) if has_both else None,
        "by_position": by_position if has_both else None,
        "by_length": calibration.longer_won(
            judged, *(len(answers[s].answer.judged_text) for s in Side)
        ),
    }


def _graded(task: Task, steps: Sequence[Finished]) -> dict[str, Any]:
    """With the reason given for the candidate where the arms differ most."""
    gradings = gradings_of(steps)
    labels = {each.name: each.label for each in rubric.rubric_of(task).dimensions}
    baseline, candidate = (gradings[side].points for side in Side)
    telling = max(
        gradings[Side.CANDIDATE].dimensions,
        key=lambda mark: (mark.name != rubric.ADHERENCE, abs(mark.score - baseline[mark.name])),
    )
    return {
        "judged": rubric.pair_score(baseline, candidate),
        "reasoning": f"{labels[telling.name]}: {telling.rationale}",
        "points": {Side.BASELINE: baseline, Side.CANDIDATE: candidate},
    }
