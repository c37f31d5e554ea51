"""A judge may prefer the longer answer, so a lead is also estimated at equal length.

The chance of a win is fitted as a logistic curve of the log of the lengths' ratio. A straight line
would flatten where the longer answer nearly always wins, and so credit length to the skill.
"""

import math
from collections.abc import Sequence
from statistics import StatisticsError, correlation

# The control applies once the arms' lengths differ, and wins rise with length, by this many
# standard errors. Both figures are set by simulation.
GAP_IN_ERRORS = 1.5
SLOPE_IN_ERRORS = 0.4
FEWEST_PAIRS = 6
# These penalties keep the fit finite when one arm wins every pair.
_PENALTIES = (0.1, 0.1)
_MOST_STEPS = 30


def at_equal_length(scores: Sequence[float], log_ratios: Sequence[float]) -> list[float] | None:
    """Give scores whose mean and spread are those of the lead at equal length.

    Give None unless the scores lean on length.
    """
    import numpy as np  # slow to import

    count = len(scores)
    if count < FEWEST_PAIRS:
        return None
    score, ratio = np.array(scores), np.array(log_ratios)
    if abs(ratio.mean()) * math.sqrt(count) <= GAP_IN_ERRORS * ratio.std() or not score.any():
        return None
    # This is the size of a typical win.
    size = (score @ score) / np.abs(score).sum()
    wins = np.clip(score / (size / 2), -1, 1)
    if not _rises_with(wins.tolist(), log_ratios):
        return None
    terms, weights = np.column_stack([np.ones(count), ratio]), np.zeros(2)
    penalty = np.diag(_PENALTIES)
    for _ in range(_MOST_STEPS):
        fitted = np.tanh(terms @ weights)
        steepness = 1 - fitted**2
        inverse = np.linalg.inv((terms.T * steepness) @ terms + penalty)
        step = inverse @ (terms.T @ (wins - fitted) - penalty @ weights)
        weights += step
        if np.abs(step).max() < 1e-4:
            break
    unaided = math.tanh(weights[0])
    # A pair also moves the curve, and through it every other pair's correction.
    gradient = steepness @ terms - np.array([count * (1 - unaided**2), 0])
    influence = (terms @ (inverse @ gradient)) * (wins - fitted)
    corrected = score - size * (fitted - unaided + influence - influence.mean())
    return [float(each) for each in corrected]


def _rises_with(wins: Sequence[float], log_ratios: Sequence[float]) -> bool:
    try:
        return correlation(wins, log_ratios) * math.sqrt(len(wins)) > SLOPE_IN_ERRORS
    except StatisticsError:
        # One of the two never varies, so the run cannot show whether they go together.
        return False
