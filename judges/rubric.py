"""The judge that grades one unlabelled answer on a rubric."""

import json
import math
from collections.abc import Mapping

from pydantic import Field

from judges.questions import (
    FOR_WORK,
    PLAIN,
    QUOTING_RULE,
    WORK_RULE,
    Question,
    UnusableReplyError,
    question_about,
    read_reply,
)
from judges.tasks import Dimension, Rubric, Task
from judges.values import Text, Value

ADHERENCE = "skill_adherence"
PASS_THRESHOLD = 70
MINIMUM_DELTA = 10

_PLAIN_INSTRUCTIONS = f"""\
You grade one answer to the last user message of a conversation, on the rubric that comes with it.

Grade each dimension by itself, on what the answer shows and not on what it claims. Length and \
confidence earn nothing by themselves. A skill block, if there is one, serves only to grade \
{ADHERENCE}.

{QUOTING_RULE}

Reply with one JSON object whose "dimensions" lists every dimension of the rubric once:
- "name": as in the rubric.
- "rationale": one or two sentences.
- "score": from 0 to its "max". Where "pass_or_fail" is true, 1 if it is fully met, otherwise 0."""

# A run keeps the variant that it began with, so add a variant instead of editing one.
INSTRUCTIONS = {
    PLAIN: _PLAIN_INSTRUCTIONS,
    FOR_WORK: _PLAIN_INSTRUCTIONS.replace(QUOTING_RULE, f"{WORK_RULE}\n\n{QUOTING_RULE}"),
}

# A new run gives this rubric to each task that brings none of its own.
DEFAULT_RUBRIC = Rubric(
    dimensions=(
        Dimension(name="correctness", description="It is right.", max_score=50),
        Dimension(
            name="usefulness",
            description="It gives this user what they need to act on, and buries none of it.",
            max_score=25,
        ),
        Dimension(name="fit", description="It suits the context and conversation.", max_score=25),
    )
)
# A stored run whose task has no rubric was graded on this one.
_EARLIER_RUBRIC = Rubric(
    dimensions=(
        Dimension(name="correctness", description="It is right, and complete.", max_score=50),
        Dimension(name="depth", description="It covers what matters, to the point.", max_score=25),
        Dimension(name="fit", description="It suits the context and conversation.", max_score=25),
    )
)


class Mark(Value):
    name: Text
    rationale: Text
    score: float = Field(strict=True, allow_inf_nan=False)


class Grading(Value):
    dimensions: tuple[Mark, ...]

    @property
    def points(self) -> dict[str, float]:
        return {mark.name: mark.score for mark in self.dimensions}


_SCHEMA = Grading.model_json_schema()


def rubric_of(task: Task) -> Rubric:
    return task.rubric or _EARLIER_RUBRIC


def question(task: Task, answer: str, skill: str, variant: int = PLAIN) -> Question:
    """Ask for a grading. `skill` is the same text for both arms, so it gives neither away."""
    rubric = rubric_of(task)
    listed = [
        {
            "name": each.name,
            "description": each.description,
            "max": _most(each),
            "pass_or_fail": each.pass_or_fail,
        }
        for each in rubric.dimensions
    ]
    blocks = [("rubric", json.dumps(listed, ensure_ascii=False, indent=1))]
    if rubric.guidance:
        blocks.append(("rubric-notes", rubric.guidance))
    if any(each.name == ADHERENCE for each in rubric.dimensions):
        blocks.append(("skill", skill))
    return question_about(task, INSTRUCTIONS[variant], blocks, [("answer", answer)], _SCHEMA)


def read(task: Task, reply: str) -> Grading:
    """Read one mark for each dimension, in the rubric's order and with its names and points."""
    marks = read_reply(Grading, reply).dimensions
    by_name = {mark.name.strip().casefold(): mark for mark in marks}
    dimensions = rubric_of(task).dimensions
    if missing := [each.name for each in dimensions if each.name.casefold() not in by_name]:
        raise UnusableReplyError(f"it has no score for {', '.join(missing[:5])}")
    if len(marks) != len(dimensions):
        raise UnusableReplyError("it scores a dimension twice, or one that the rubric lacks")
    return Grading(
        dimensions=tuple(_in_points(by_name[each.name.casefold()], each) for each in dimensions)
    )


def pair_score(baseline: Mapping[str, float], candidate: Mapping[str, float]) -> float:
    """Give the candidate's lead in points, without adherence.

    A baseline cannot follow a skill that it never saw, so adherence is no part of the effect.
    """
    return math.fsum(candidate[name] - baseline[name] for name in baseline if name != ADHERENCE)


def shortfall(rubric: Rubric, total: float, delta: float | None) -> str:
    """Say why a task fails, or give "" if it passes.

    `delta` is None between two versions, where there is no minimum to reach.
    """
    least = PASS_THRESHOLD if rubric.pass_threshold is None else rubric.pass_threshold
    least_delta = MINIMUM_DELTA if rubric.minimum_delta is None else rubric.minimum_delta
    misses = [f"total {total:.4g} is below {least:g}"] if total < least else []
    if delta is not None and delta < least_delta:
        misses.append(f"delta {delta:+.4g} is below {least_delta:+g}")
    return " and ".join(misses)


def _most(dimension: Dimension) -> float:
    return 1 if dimension.pass_or_fail else dimension.max_score


def _in_points(mark: Mark, dimension: Dimension) -> Mark:
    if dimension.pass_or_fail and mark.score not in (0, 1):
        raise UnusableReplyError(f"{dimension.name} is {mark.score:g}, neither 0 nor 1")
    if not 0 <= mark.score <= _most(dimension):
        raise UnusableReplyError(f"{dimension.name} is {mark.score:g} of {_most(dimension):g}")
    points = mark.score * dimension.max_score if dimension.pass_or_fail else mark.score
    return Mark(name=dimension.name, rationale=mark.rationale, score=points)
