"""Whether a new description loads a skill less often than the old one did."""

import math

# Chance alone passes for a loss at most this often.
LEVEL = 0.025
# Fewer repeats than this could not show a loss, even if every one was lost.
FEWEST_REPEATS = math.ceil(-math.log2(LEVEL))


def is_proven_loss(lost: int, gained: int) -> bool:
    """Do a sign test on the repeats in which only one of the two descriptions loaded the skill."""
    changed = lost + gained
    as_extreme = sum(math.comb(changed, gains) for gains in range(gained + 1))
    return bool(as_extreme / 2**changed <= LEVEL)
