"""The judge that compares two unlabelled answers."""

from typing import Literal

from pydantic import Field

from judges.questions import (
    FOR_WORK,
    PLAIN,
    QUOTING_RULE,
    WORK_RULE,
    Question,
    question_about,
    read_reply,
)
from judges.rubric import ADHERENCE
from judges.tasks import Task
from judges.values import Text, Value

# New runs get these variants. The second adds rules on files, commands and criteria.
FOR_THE_USER, FOR_THE_USERS_WORK = 3, 4

_BY_DEPTH = (
    "Weigh correctness first, then depth, then fit to the context and the conversation. Length, "
    "confidence and the order of the answers earn nothing by themselves."
)
_BY_USE = (
    "Weigh correctness first, then how well each serves this user: whether it does what they "
    "asked, gives what they need to act on, and suits the context and the conversation. Detail "
    "that they have no use for earns nothing, and counts against an answer if it buries what they "
    "need. Leaving out what they need counts against it too. Length, confidence and the order of "
    "the answers earn nothing by themselves."
)
_REPLY = """\
Reply with one JSON object:
- "rationale": one or two sentences on the difference that decides it.
- "winner": "A", "B" or "tie".
- "margin": 0 for a tie, 1 if slightly better, 2 if clearly better, 3 if far better."""


def _instructions(*rules: str) -> str:
    opening = "You compare two answers, A and B, to the last user message of a conversation."
    return "\n\n".join([opening, *rules, QUOTING_RULE, _REPLY])


def _criteria_rule(replaced: str) -> str:
    return (
        "Where there is a criteria block, it says what a good answer to this task is, and takes "
        f"the place of {replaced}. The answer that meets more of it, by weight, is the better one."
    )


# A run keeps the variant that it began with, so add a variant instead of editing one.
INSTRUCTIONS = {
    PLAIN: _instructions(_BY_DEPTH),
    FOR_WORK: _instructions(_BY_DEPTH, _criteria_rule("depth and fit"), WORK_RULE),
    FOR_THE_USER: _instructions(_BY_USE),
    FOR_THE_USERS_WORK: _instructions(_BY_USE, _criteria_rule("all but correctness"), WORK_RULE),
}


class Judgement(Value):
    rationale: Text
    winner: Literal["A", "B", "tie"]
    margin: float = Field(ge=0, le=3, strict=True, allow_inf_nan=False)

    @property
    def lead_of_first(self) -> float:
        return {"A": self.margin, "B": -self.margin, "tie": 0.0}[self.winner]


_SCHEMA = Judgement.model_json_schema()


def question(task: Task, first: str, second: str, variant: int = FOR_THE_USER) -> Question:
    criteria = [] if variant in (PLAIN, FOR_THE_USER) else _criteria(task)
    answers = [("answer-A", first), ("answer-B", second)]
    return question_about(task, INSTRUCTIONS[variant], criteria, answers, _SCHEMA)


def _criteria(task: Task) -> list[tuple[str, str]]:
    """Adherence is left out, as this judge never sees the skill."""
    if not task.rubric:
        return []
    lines = [
        f"- {each.description} (weight {each.max_score:.0f})"
        for each in task.rubric.dimensions
        if each.name != ADHERENCE
    ]
    return [("criteria", "\n".join([*lines, task.rubric.guidance]).strip())]


def read(reply: str) -> Judgement:
    return read_reply(Judgement, reply)


def pair_score(candidate_first: Judgement | None, candidate_second: Judgement | None) -> float:
    """Average the orders that were judged, so that with both a favourite position cancels."""
    orders = ((1, candidate_first), (-1, candidate_second))
    leads = [sign * judgement.lead_of_first for sign, judgement in orders if judgement]
    return sum(leads) / len(leads)
