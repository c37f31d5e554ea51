"""A method is the rules that lead from a run's answers to its verdict.

A run records the version that it began with, and keeps it when it is resumed or topped up. To
change the rules, add a version here and leave what the older ones do as it is.
"""

from dataclasses import dataclass

from judges.statistics import Estimator, pooled_effect, suite_effect


@dataclass(frozen=True)
class Method:
    effect: Estimator
    # Such a run names its blind spots and broken tasks, and scores no answer that never began.
    looks_for_blind_spots: bool
    # Its claims must survive the readings in `judges.doubts`.
    has_doubts: bool = False


METHODS = {
    1: Method(pooled_effect, looks_for_blind_spots=False),
    2: Method(suite_effect, looks_for_blind_spots=True),
    3: Method(suite_effect, looks_for_blind_spots=True, has_doubts=True),
}
LATEST_METHOD = max(METHODS)
