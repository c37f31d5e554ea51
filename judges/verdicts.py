"""From the scores of a run's pairs to what may be claimed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from judges.scores import Scale
from judges.statistics import Effect, Sample, effect

MOST_UNSCORED_PERCENT = 10
FURTHEST_ROUND_FORESEEN = 100


class Verdict(StrEnum):
    HELPS = "helps"
    HURTS = "hurts"
    NO_EFFECT = "no-effect"
    UNPROVEN = "unproven"
    INCOMPLETE = "incomplete"


@dataclass(frozen=True)
class Assessment:
    verdict: Verdict
    scored: int
    unscored: int
    effect: Effect | None = None
    # Counts each task once, so it speaks for other tasks like these.
    effect_on_similar_tasks: Effect | None = None
    # Only when unproven, and only if more rounds are likely to settle it.
    rounds_to_settle: int | None = None


def assess(
    scores_by_task: Iterable[Sequence[float]], unscored: int, scale: Scale, rounds: int
) -> Assessment:
    tasks = [scores for scores in scores_by_task if scores]
    if not tasks:
        return Assessment(Verdict.INCOMPLETE, 0, unscored)
    sample = Sample.of([score for scores in tasks for score in scores])
    on_suite = effect(sample, scale, rounds)
    too_few = 100 * unscored > MOST_UNSCORED_PERCENT * (sample.size + unscored)
    verdict = Verdict.INCOMPLETE if too_few else verdict_of(on_suite, scale)
    return Assessment(
        verdict,
        sample.size,
        unscored,
        on_suite,
        effect(Sample.of([fmean(scores) for scores in tasks]), scale, rounds),
        _rounds_to_settle(sample, scale, rounds) if verdict is Verdict.UNPROVEN else None,
    )


def verdict_of(interval: Effect, scale: Scale) -> Verdict:
    if interval.low > 0:
        return Verdict.HELPS
    if interval.high < 0:
        return Verdict.HURTS
    if -scale.margin <= interval.low and interval.high <= scale.margin:
        return Verdict.NO_EFFECT
    return Verdict.UNPROVEN


def _rounds_to_settle(sample: Sample, scale: Scale, rounds: int) -> int | None:
    for total in range(rounds + 1, FURTHEST_ROUND_FORESEEN + 1):
        foreseen = effect(sample.grown(sample.size * total // rounds), scale, total)
        if verdict_of(foreseen, scale) is not Verdict.UNPROVEN:
            return total - rounds
    return None
