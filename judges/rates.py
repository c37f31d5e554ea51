"""A rate is a share with its confidence interval."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    share: float
    low: float
    high: float
    cases: int


def rate(cases: Iterable[Sequence[bool]]) -> Rate | None:
    """Give the share of true cases, with Wilson's 95% interval.

    Repeats of a case are much alike, so each case counts once.
    """
    shares = [fmean(repeats) for repeats in cases if repeats]
    if not shares:
        return None
    share = fmean(shares)
    count = len(shares)
    pull = _Z**2 / count
    middle = (share + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt(share * (1 - share) / count + pull / (4 * count)) / (1 + pull)
    return Rate(share, max(middle - reach, 0), min(middle + reach, 1), count)
