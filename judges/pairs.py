"""A pair is both arms' answers to one task in one round."""

from enum import StrEnum

from judges.assertions import Check
from judges.values import Value


class Side(StrEnum):
    BASELINE = "baseline"
    CANDIDATE = "candidate"

    @property
    def other(self) -> "Side":
        return Side.BASELINE if self is Side.CANDIDATE else Side.CANDIDATE


class Outcome(Value):
    """An outcome says how a scored pair came out."""

    score: float
    # This is the score, capped where the candidate missed a hard requirement.
    diff: float
    reasoning: str
    checks: dict[Side, tuple[Check, ...]]
    cut_off: tuple[Side, ...] = ()
    # These say in words what cut each answer off.
    limits_met: tuple[str, ...] = ()
    # A graded pair has points for each dimension.
    points: dict[Side, dict[str, float]] = {}
    # This is the judge's own score, before assertions bore on it.
    judged: float | None = None
    # These are None where the pair cannot show the judge's habit.
    orders_agree: bool | None = None
    by_position: bool | None = None
    by_length: bool | None = None
