"""An edit is chosen on one part of a suite, and must then prove itself on the other.

The best of several noisy tries always looks good, so nothing here claims anything. It only decides
which one candidate gets the test that does.
"""

import hashlib
from collections.abc import Mapping
from enum import StrEnum
from math import ceil

from judges.scores import Scale
from judges.stopping import Gate

MOST_EDITS = 5
CHOICE_ROUNDS = 2
FEWEST_TO_CHOOSE_ON = 5
FEWEST_HELD_OUT = 6
FEWEST_PROOF_ROUNDS = 10

# A cut is the numbers of the sections that it leaves out.
Cut = frozenset[int]


class Goal(StrEnum):
    IMPROVE = "improve"
    TRIM = "trim"

    @property
    def gate(self) -> Gate:
        return Gate.PROVE_HELP if self is Goal.IMPROVE else Gate.PROVE_SAFE

    def most_proof_rounds(self, held_out: int) -> int:
        """To show that nothing was lost takes more pairs than to show a clear gain."""
        pairs = 200 if self is Goal.IMPROVE else 400
        return max(FEWEST_PROOF_ROUNDS, ceil(pairs / held_out))


def is_held_out(task_id: str) -> bool:
    """A task's side depends on its id alone, so adding others never shows it to the writer."""
    return bool(hashlib.sha256(task_id.encode()).digest()[0] % 2)


def best_edit(effects: Mapping[int, float]) -> int | None:
    """Give the edit that did best, unless none did better than the current version."""
    best = max(effects, key=effects.__getitem__, default=None)
    return best if best is not None and effects[best] > 0 else None


def cuts_to_try(effects: Mapping[Cut, float | None], scale: Scale) -> list[Cut]:
    """Give larger cuts once each section has been left out alone, and none after that.

    Two sections may say the same, so that either can go but not both. The smaller cut allows for
    that, by taking only the half that was missed least.
    """
    if any(len(cut) > 1 for cut in effects):
        return []
    safe = _looking_safe(effects, scale)
    spare = sorted(safe, key=safe.__getitem__, reverse=True)
    sizes = dict.fromkeys((len(spare), ceil(len(spare) / 2)))
    return [frozenset().union(*spare[:size]) for size in sizes if size > 1]


def best_cut(
    effects: Mapping[Cut, float | None], sizes: Mapping[int, int], scale: Scale
) -> Cut | None:
    """Give the cut that saves the most text, of those that looked safe."""
    safe = _looking_safe(effects, scale)
    return max(safe, key=lambda cut: sum(sizes[section] for section in cut), default=None)


def _looking_safe(effects: Mapping[Cut, float | None], scale: Scale) -> dict[Cut, float]:
    """A cut whose trial failed has no effect to go by."""
    return {
        cut: effect
        for cut, effect in effects.items()
        if effect is not None and effect > -scale.margin
    }
