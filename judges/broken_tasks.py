"""A suite's mean can hide one task that a change has broken, so each task is also tested alone.

If a change does nothing to a task, its pairs are as likely to be lost as won. The test bets on
losses, and calls a task broken once the bet has paid more than chance allows. That bound holds
however many pairs are bought, so a task that looks broken can be given more until it is decided.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from judges.scores import Scale

Key = TypeVar("Key")

# Chance alone gets any of a suite's tasks called broken at most this often.
FALSE_ALARM = 0.002
# The bet is that a broken task loses this share of the pairs that are not tied.
LOSSES_BET_ON = 0.97
# A task that has lost a pair is suspected until ties and wins outweigh its losses by this much. A
# broken task seldom ties and hardly ever wins. These figures are set by simulation.
LEAD_TO_CLEAR = 2
WEIGHT_OF_A_WIN = 4
# A noisy judge often makes a good task lose half of its pairs, and seldom more than this share.
LOSING_SHARE = 0.7
# Losing fewer rounds than this in a row happens to good tasks too.
ROUNDS_TO_BLAME_A_TASK = 3


@dataclass(frozen=True)
class Tally:
    """A pair is won or lost only by a difference that matters."""

    won: int
    tied: int
    lost: int

    @classmethod
    def of(cls, scores: Sequence[float], scale: Scale) -> Self:
        won = sum(score >= scale.margin for score in scores)
        lost = sum(score <= -scale.margin for score in scores)
        return cls(won, len(scores) - won - lost, lost)

    @property
    def pairs(self) -> int:
        return self.won + self.tied + self.lost

    def __str__(self) -> str:
        counts = {"won": self.won, "tied": self.tied, "lost": self.lost}
        told = ", ".join(f"{word} {count}" for word, count in counts.items() if count)
        return f"{told} of {self.pairs}" if told else "no scored pair"

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.won + other.won, self.tied + other.tied, self.lost + other.lost)

    def reversed(self) -> "Tally":
        return Tally(self.lost, self.tied, self.won)

    def winnings(self, losses_bet_on: float) -> float:
        """Give the log of what a bet on that share of losses has paid."""
        return self.lost * math.log(2 * losses_bet_on) + self.won * math.log(2 - 2 * losses_bet_on)

    def losses_to_confirm(self, tasks: int) -> int:
        """Count the further losses that would show the task broken, in a suite of this size."""
        lacking = math.log(tasks / FALSE_ALARM) - self.winnings(LOSSES_BET_ON)
        return max(0, math.ceil(lacking / math.log(2 * LOSSES_BET_ON)))

    @property
    def wins_to_clear(self) -> int:
        """Count the further wins that would clear the task."""
        if not self.lost:
            return 0
        lead = self.won * WEIGHT_OF_A_WIN + self.tied - self.lost
        return max(0, math.ceil((LEAD_TO_CLEAR - lead) / WEIGHT_OF_A_WIN))


def most_extra_pairs(tasks: int) -> int:
    return 12 + 3 * tasks


def is_widespread(scores_by_task: Sequence[Sequence[float]], scale: Scale) -> bool:
    """Say whether most tasks lose so many of their pairs that there is no single one to find."""
    tallies = [Tally.of(scores, scale) for scores in scores_by_task]
    return 2 * sum(tally.lost > LOSING_SHARE * tally.pairs for tally in tallies) > len(tallies)


def broken(tallies: Mapping[Key, Tally]) -> list[Key]:
    return [
        task
        for task, tally in tallies.items()
        if tally.wins_to_clear and not tally.losses_to_confirm(len(tallies))
    ]


def suspects(tallies: Mapping[Key, Tally]) -> dict[Key, int]:
    """Give the undecided tasks, worst first, each with the fewest pairs that could decide it."""
    to_confirm = {task: tally.losses_to_confirm(len(tallies)) for task, tally in tallies.items()}
    return {
        task: pairs
        for task in sorted(tallies, key=to_confirm.__getitem__)
        if (pairs := min(to_confirm[task], tallies[task].wins_to_clear))
    }


def extra_pairs(tallies: Mapping[Key, Tally], bought: int) -> list[Key]:
    """Give the task of each pair to buy next, within the cap."""
    wanted = [task for task, pairs in suspects(tallies).items() for _ in range(pairs)]
    return wanted[: max(0, most_extra_pairs(len(tallies)) - bought)]


def lost_beyond_chance(tallies: Mapping[Key, Tally], false_blame: float) -> list[Key]:
    """Give the tasks that lost every round, more surely than the others' losses would explain.

    This needs no extra pairs, but proves less: among twenty tasks, a noisy judge alone makes some
    lose three rounds in a row.
    """
    losers = {
        task: tally.lost
        for task, tally in tallies.items()
        if tally.lost == tally.pairs >= ROUNDS_TO_BLAME_A_TASK
    }
    others = [tally for task, tally in tallies.items() if task not in losers]
    loss_rate = (sum(each.lost for each in others) + 1) / (sum(each.pairs for each in others) + 2)
    return [task for task, lost in losers.items() if len(tallies) * loss_rate**lost <= false_blame]
