"""A verdict is what may be claimed from the scores of a run's pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from statistics import fmean

from judges.doubts import Doubt, Ground, PairFacts, doubts_about, sample_of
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
    # Each has the effect that its reading gives.
    doubts: Mapping[Doubt, Effect] = field(default_factory=dict)

    @property
    def bounds(self) -> Effect:
        """The interval that holds under every reading. Alike arms have none of their own."""
        interval = self.effect or Effect(0, 0, 0)
        for doubt, own in self.doubts.items():
            interval = doubt.widening(interval, own)
        return interval

    @property
    def effect_at_equal_length(self) -> Effect | None:
        return next((own for d, own in self.doubts.items() if d.ground is Ground.LENGTH), None)

    @property
    def shows_harm(self) -> bool:
        """Whether the scores show harm, as they are or at equal length, whatever the verdict."""
        return any(each and each.high < 0 for each in (self.effect, self.effect_at_equal_length))


def assess(
    tasks: Sequence[Sequence[PairFacts]], scale: Scale, rounds: int, effect: Estimator
) -> Assessment:
    by_task = ([pair.score for pair in task if pair.score is not None] for task in tasks)
    scored = [scores for scores in by_task if scores]
    unscored = sum(pair.score is None for task in tasks for pair in task)
    if (sample := sample_of(tasks)) is None:
        return Assessment(Verdict.INCOMPLETE, 0, unscored)
    on_suite = effect(sample, scale, rounds)
    anything = Effect(0, -scale.limit, scale.limit)
    found = Assessment(
        verdict=verdict_of(on_suite, scale),
        scored=sample.size,
        unscored=unscored,
        effect=on_suite,
        effect_on_similar_tasks=pooled_effect(
            Sample.of([[fmean(scores)] for scores in scored]), scale, rounds
        ),
        sample=sample,
        doubts={
            doubt: effect(doubt.sample, scale, rounds) if doubt.sample else anything
            for doubt in doubts_about(tasks, scale)
        },
    )
    if is_incomplete(sample.size, unscored):
        return replace(found, verdict=Verdict.INCOMPLETE)
    holds = verdict_of(found.bounds, scale) is found.verdict
    return found if holds else replace(found, verdict=Verdict.UNPROVEN)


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
