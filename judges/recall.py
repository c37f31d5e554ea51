"""Whether a new description loads a skill less often than the old one did."""

import math

# Chance alone passes for a loss at most 2.5% of the time. The first look has the larger part of
# that, and each further one, which doubles the repeats, has a share of the rest.
FIRST_LEVEL = 0.016
LATER_LEVEL = 0.003
LATER_LOOKS = 3
# A record that chance would give at most this often is worth more repeats.
SUSPICIOUS = 0.25
# Fewer repeats than this could not show a loss, even if every one was lost.
FEWEST_REPEATS = math.ceil(-math.log2(FIRST_LEVEL))


def is_proven_loss(lost: int, gained: int, *, is_first_look: bool) -> bool:
    return _chance(lost, gained) <= (FIRST_LEVEL if is_first_look else LATER_LEVEL)


def is_suspicious(lost: int, gained: int) -> bool:
    return _chance(lost, gained) <= SUSPICIOUS


def _chance(lost: int, gained: int) -> float:
    """Do a sign test on the repeats in which only one of the two descriptions loaded the skill."""
    changed = lost + gained
    return float(sum(math.comb(changed, gains) for gains in range(gained + 1)) / 2**changed)
