"""Decides whether a skill's effect has dropped between two samples, and why."""

import math
from enum import StrEnum

from judges.scores import Scale
from judges.statistics import Sample, t_quantile
from judges.verdicts import Verdict

# This error level is one-sided, for each of the two samples that an alert takes. They share their
# reference, so their errors do not simply multiply.
LEVEL = 0.005
PAIRS_PER_CHECK = 60
MOST_ROUNDS_PER_CHECK = 12


class Cause(StrEnum):
    SKILL_GOT_WORSE = "skill-got-worse"
    MODEL_CAUGHT_UP = "model-caught-up"
    BOTH = "both"
    UNCLEAR = "unclear"


def rounds_for(tasks: int) -> int:
    return min(math.ceil(PAIRS_PER_CHECK / tasks), MOST_ROUNDS_PER_CHECK)


def has_dropped(before: Sample, now: Sample, scale: Scale) -> bool:
    """Say whether the mean has dropped by more than noise, and by enough to matter."""
    freedom = min(before.size, now.size) - 1
    drop = before.mean - now.mean
    if freedom < 1 or drop < scale.margin:
        return False
    error = math.sqrt(sum(each.cautious_variance(scale) / each.size for each in (before, now)))
    return drop > t_quantile(freedom, LEVEL) * error


def cause(with_skill: str, without_skill: str) -> Cause:
    """Give the cause of a drop, from each arm's verdict on its new answers against its old."""
    got_worse = with_skill == Verdict.HURTS
    caught_up = without_skill == Verdict.HELPS
    if got_worse:
        return Cause.BOTH if caught_up else Cause.SKILL_GOT_WORSE
    return Cause.MODEL_CAUGHT_UP if caught_up else Cause.UNCLEAR
