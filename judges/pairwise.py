"""The judge that compares two unlabelled answers."""

from typing import Literal

from pydantic import Field

from judges.questions import QUOTING_RULE, WORK_RULE, Question, quoted, read_reply, task_blocks
from judges.rubric import ADHERENCE
from judges.tasks import Task
from judges.values import Text, Value

_FIRST_INSTRUCTIONS = f"""\
You compare two answers, A and B, to the last user message of a conversation.

Weigh correctness first, then depth, then fit to the context and the conversation. Length, \
confidence and the order of the answers earn nothing by themselves.

{QUOTING_RULE}

Reply with one JSON object:
- "rationale": one or two sentences on the difference that decides it.
- "winner": "A", "B" or "tie".
- "margin": 0 for a tie, 1 if slightly better, 2 if clearly better, 3 if far better."""

_CRITERIA_RULE = (
    "Where there is a criteria block, it says what a good answer to this task is, and takes the "
    "place of depth and fit. The answer that meets more of it, by weight, is the better one."
)

# A run keeps the version that it began with, so add a version instead of editing one.
INSTRUCTIONS = {
    1: _FIRST_INSTRUCTIONS,
    2: _FIRST_INSTRUCTIONS.replace(
        QUOTING_RULE, f"{_CRITERIA_RULE}\n\n{WORK_RULE}\n\n{QUOTING_RULE}"
    ),
}


class Judgement(Value):
    rationale: Text
    winner: Literal["A", "B", "tie"]
    margin: float = Field(ge=0, le=3, strict=True, allow_inf_nan=False)

    @property
    def lead_of_first(self) -> float:
        return {"A": self.margin, "B": -self.margin, "tie": 0.0}[self.winner]


_SCHEMA = Judgement.model_json_schema()


def question(task: Task, first: str, second: str, version: int = 1) -> Question:
    criteria = _criteria(task) if version > 1 else []
    material = quoted([*criteria, *task_blocks(task), ("answer-A", first), ("answer-B", second)])
    return Question(instructions=INSTRUCTIONS[version], material=material, reply_schema=_SCHEMA)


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
