"""A verdict is what may be claimed from the scores of a run's pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from judges.scores import Scale
from judges.statistics import Effect, Estimator, Sample, pooled_effect

MOST_UNSCORED_PERCENT = 10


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
    # This counts each task once, so it speaks for other tasks like these.
    effect_on_similar_tasks: Effect | None = None
    sample: Sample | None = None


def assess(
    scores_by_task: Iterable[Sequence[float]],
    unscored: int,
    scale: Scale,
    rounds: int,
    effect: Estimator,
) -> Assessment:
    tasks = [scores for scores in scores_by_task if scores]
    if not tasks:
        return Assessment(Verdict.INCOMPLETE, 0, unscored)
    sample = Sample.of(tasks)
    on_suite = effect(sample, scale, rounds)
    verdict = (
        Verdict.INCOMPLETE if is_incomplete(sample.size, unscored) else verdict_of(on_suite, scale)
    )
    return Assessment(
        verdict=verdict,
        scored=sample.size,
        unscored=unscored,
        effect=on_suite,
        effect_on_similar_tasks=pooled_effect(
            Sample.of([[fmean(scores)] for scores in tasks]), scale, rounds
        ),
        sample=sample,
    )


def is_incomplete(scored: int, unscored: int) -> bool:
    return not scored or 100 * unscored > MOST_UNSCORED_PERCENT * (scored + unscored)


def verdict_of(interval: Effect, scale: Scale) -> Verdict:
    if interval.low > 0:
        return Verdict.HELPS
    if interval.high < 0:
        return Verdict.HURTS
    if -scale.margin <= interval.low and interval.high <= scale.margin:
        return Verdict.NO_EFFECT
    return Verdict.UNPROVEN
