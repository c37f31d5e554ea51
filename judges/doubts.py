"""A doubt is another reading of a run's pairs, which a claim must survive too."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from judges import length
from judges.pairs import Side
from judges.scores import Scale
from judges.statistics import Effect, Sample


class PairFacts(NamedTuple):
    # An unscored pair has none.
    score: float | None
    # What one of these arms did may be why it is unscored.
    blamed: Collection[Side] = ()
    # The setting denied these arms something that they needed, and the other did not.
    denied: Collection[Side] = ()
    # See `Outcome.length_ratio`.
    length_ratio: float | None = None
    is_exact_tie: bool = False


class Ground(StrEnum):
    LOST_PAIRS = "lost-pairs"
    DENIED_ARM = "denied-arm"
    LENGTH = "length"


@dataclass(frozen=True)
class Doubt:
    ground: Ground
    # The pairs as they were scored may flatter this arm.
    flattered: Side
    # It reads this many pairs otherwise.
    pairs: int
    # There is none if it leaves no pair.
    sample: Sample | None

    def widening(self, interval: Effect, own: Effect) -> Effect:
        """Stretch an interval to this reading's own, against the flattered arm."""
        if self.flattered is Side.CANDIDATE:
            return replace(interval, low=min(interval.low, own.low))
        return replace(interval, high=max(interval.high, own.high))


def full_loss(side: Side, scale: Scale) -> float:
    return -scale.limit if side is Side.CANDIDATE else scale.limit


def doubts_about(tasks: Sequence[Sequence[PairFacts]], scale: Scale) -> Iterator[Doubt]:
    pairs = [pair for task in tasks for pair in task]
    for side in Side:
        if count := sum(side in pair.blamed for pair in pairs):
            loss = full_loss(side, scale)
            read = [[PairFacts(loss) if side in p.blamed else p for p in task] for task in tasks]
            yield Doubt(Ground.LOST_PAIRS, side, count, sample_of(read))
        if count := sum(side in pair.denied for pair in pairs):
            read = [[p for p in task if side not in p.denied] for task in tasks]
            yield Doubt(Ground.DENIED_ARM, side.other, count, sample_of(read))
    judged = [(p.score or 0, p.length_ratio) for p in pairs if p.length_ratio is not None]
    if judged and (corrected := length.at_equal_length(*zip(*judged, strict=True))):
        # The curve is fitted across tasks, so their differences count as noise here.
        read = [[*map(PairFacts, corrected), *(p for p in pairs if p.length_ratio is None)]]
        longer = Side.CANDIDATE if sum(ratio for _, ratio in judged) > 0 else Side.BASELINE
        yield Doubt(Ground.LENGTH, longer, len(judged), sample_of(read))


def sample_of(tasks: Sequence[Sequence[PairFacts]]) -> Sample | None:
    """Give None if no pair has a score."""
    if (sample := _plain_sample(tasks)) is None or not any(
        p.is_exact_tie for t in tasks for p in t
    ):
        return sample
    return sample.with_exact_ties(
        _plain_sample([[p for p in t if not p.is_exact_tie] for t in tasks])
    )


def _plain_sample(tasks: Sequence[Sequence[PairFacts]]) -> Sample | None:
    scored = [kept for task in tasks if (kept := [p.score for p in task if p.score is not None])]
    return Sample.of(scored) if scored else None
