"""The scale of a score, and how assertions bear on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import pstdev
from typing import Literal

from judges.assertions import Check, failures, share_passed

Confidence = Literal["HIGH", "MEDIUM", "LOW", "UNRATED", "NONE"]


@dataclass(frozen=True)
class Scale:
    limit: float
    # This is the smallest difference that matters.
    margin: float
    # This is the one-sided error level of each look at the interval. It is set by simulation, so
    # that ten looks err less than 2.5% of the time in all. Scores that can be all or nothing need
    # a stricter one.
    level: float


PAIRWISE = Scale(limit=3, margin=0.5, level=0.005)
ASSERTIONS = Scale(limit=3, margin=0.5, level=0.0015)
GRADED = Scale(limit=100, margin=10, level=0.001)


def assertion_score(
    baseline: tuple[Check, ...], candidate: tuple[Check, ...], scale: Scale = ASSERTIONS
) -> float:
    """Score a pair that has no judge."""
    return scale.limit * (share_passed(candidate) - share_passed(baseline))


def with_assertions(
    judged: float, baseline: tuple[Check, ...], candidate: tuple[Check, ...], scale: Scale
) -> float:
    """An arm that fails while the other passes loses, whatever the judge thought."""
    if failures(candidate) and not failures(baseline):
        return min(judged, -scale.margin)
    if failures(baseline) and not failures(candidate):
        return max(judged, scale.margin)
    return judged


def capped(score: float, candidate: tuple[Check, ...], scale: Scale) -> float:
    """A candidate that misses a hard requirement is hurt, even if the baseline missed it too."""
    return min(score, -scale.margin) if failures(candidate) else score


def confidence(diffs: Sequence[float], rounds: int, scale: Scale) -> Confidence:
    """Rate how steady the diffs are. This says nothing about whether the skill helps."""
    if not diffs:
        return "NONE"
    if rounds == 1 or len(diffs) == 1:
        return "UNRATED"
    spread = pstdev(diffs)
    if spread < scale.margin:
        return "HIGH"
    return "MEDIUM" if spread <= 2 * scale.margin else "LOW"
