"""Whether one task is better or worse: than in the other arm, or than in an earlier run."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

from judges.broken_tasks import LOSSES_BET_ON, Tally

Direction = Literal["better", "worse", "undecided"]

# Chance alone gets any of a suite's tasks called worse at most this often, and better as often.
FALSE_DIRECTION = 0.025
# The stake is split between the bet that finds a broken task, and one that finds a lesser loss.
_STAKES = {LOSSES_BET_ON: 0.75, 0.8: 0.25}


class Record(NamedTuple):
    """This is how a task came out in one run."""

    # Extra pairs are chosen by their outcome, so they are no part of this.
    in_rounds: Tally
    is_broken: bool = False

    @property
    def mostly_won(self) -> bool:
        return _lead(self.in_rounds) > 0 and not self.is_broken


def is_worse(tally: Tally, tasks: int) -> bool:
    """Like the test for a broken task, this holds however its pairs were chosen."""
    needed = math.log(tasks / FALSE_DIRECTION)
    paid = (
        stake * math.exp(min(tally.winnings(bet) - needed, 2)) for bet, stake in _STAKES.items()
    )
    return sum(paid) >= 1


def changes(records: Sequence[tuple[Record, Record]]) -> list[Direction]:
    """Say how each task of a suite has changed, from its earlier record and its later one."""
    drops, gains = _drops(records), _drops([(now, before) for before, now in records])
    return [
        "worse" if dropped else "better" if gained else "undecided"
        for dropped, gained in zip(drops, gains, strict=True)
    ]


def _drops(records: Sequence[tuple[Record, Record]]) -> list[bool]:
    """A broken task hardly ever wins, so one earlier win shows a change. Among several broken
    tasks one may have been lucky, so then most must have won, or this one more than once."""
    broken = [before for before, now in records if now.is_broken]
    most_had_won = 2 * sum(each.mostly_won for each in broken) > len(broken)

    def has_dropped(before: Record, now: Record) -> bool:
        old, new = before.in_rounds, now.in_rounds
        if now.is_broken and before.mostly_won and (most_had_won or _lead(old) > 1):
            return True
        is_lower = _lead(new) * old.pairs < _lead(old) * new.pairs
        return is_lower and _chance_of_such_a_drop(old, new) <= FALSE_DIRECTION / len(records)

    return [has_dropped(*each) for each in records]


def _lead(tally: Tally) -> int:
    return tally.won - tally.lost


def _chance_of_such_a_drop(before: Tally, now: Tally) -> float:
    """Give the share of the ways to deal out both runs' pairs that leave this one no better off."""
    won, tied, lost = before.won + now.won, before.tied + now.tied, before.lost + now.lost
    ways = sum(
        math.comb(won, wins) * math.comb(lost, losses) * math.comb(tied, now.pairs - wins - losses)
        for wins, losses in product(range(won + 1), range(lost + 1))
        if wins + losses <= now.pairs and wins - losses <= _lead(now)
    )
    return ways / math.comb(won + tied + lost, now.pairs)
