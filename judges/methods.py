"""A method is the statistics that lead from a run's scores to its verdict.

A run records the version that it began with, and keeps it when it is resumed or topped up. To
change the statistics, add a version here and leave the functions of the older ones as they are.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from judges.scores import Scale
from judges.statistics import Sample
from judges.stopping import Gate, Settling, Stop, settling, why_stop
from judges.verdicts import Assessment, assess


@dataclass(frozen=True)
class Method:
    assess: Callable[[Iterable[Sequence[float]], int, Scale, int], Assessment]
    why_stop: Callable[[Sample, Scale, Gate | None, int, int], Stop | None]
    settling: Callable[[Sample, Scale, Gate | None, int, int], Settling]


METHODS = {1: Method(assess, why_stop, settling)}
