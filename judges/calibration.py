"""A judge's habits: whether it follows position or length, and how often it is right."""

from collections.abc import Iterable
from dataclasses import dataclass

from judges.rates import Rate, rate
from judges.tasks import Task
from judges.values import Text, Value

MOST_UNUSABLE_SHARE = 0.1
# Fewer pairs than this show no habit.
FEWEST_FOR_POSITION = 3
FEWEST_FOR_LENGTH = 8
NEARLY_ALWAYS = 0.9
# Answers closer in length than this ratio are equally long.
CLEARLY_LONGER = 1.2


class LabelledPair(Value):
    task: Task
    first: Text
    second: Text
    # This is 1 if the second is better, -1 if the first is, and 0 for a tie.
    expected: int


@dataclass(frozen=True)
class Frequency:
    hits: int
    cases: int

    @classmethod
    def of(cls, cases: Iterable[bool | None]) -> "Frequency":
        """Count the true cases. None is a case that says nothing either way, and is left out."""
        telling = [case for case in cases if case is not None]
        return cls(sum(telling), len(telling))

    @property
    def share(self) -> float | None:
        return self.hits / self.cases if self.cases else None


def sign(score: float) -> int:
    return (score > 0) - (score < 0)


def longer_won(score: float, first_length: int, second_length: int) -> bool | None:
    """Say whether the longer answer won, or give None for a tie or for similar lengths.

    `score` is the second answer's lead.
    """
    shorter, longer = sorted((first_length, second_length))
    if not score or longer <= CLEARLY_LONGER * shorter:
        return None
    return sign(score) == sign(second_length - first_length)


def follows_position(same_position: Frequency) -> bool:
    enough = same_position.cases >= FEWEST_FOR_POSITION
    return enough and 2 * same_position.hits > same_position.cases


def cannot_tell(same_position: Frequency, first_won: Frequency) -> bool:
    """Say whether a judge surely goes by position in most pairs, judged in two orders or in one.

    In one order, a judge that does so in half of the pairs gives one place three wins in four.
    """
    in_both, in_one = _as_a_rate(same_position), _as_a_rate(first_won)
    favours_a_place = in_one and (in_one.low > 0.75 or in_one.high < 0.25)
    return bool(favours_a_place or (in_both and in_both.low > 0.5))


def _as_a_rate(frequency: Frequency) -> Rate | None:
    return rate([number < frequency.hits] for number in range(frequency.cases))


def follows_length(longer: Frequency) -> bool:
    return longer.cases >= FEWEST_FOR_LENGTH and longer.hits >= NEARLY_ALWAYS * longer.cases


def is_too_often_unusable(unusable: Frequency) -> bool:
    return (unusable.share or 0) >= MOST_UNUSABLE_SHARE
