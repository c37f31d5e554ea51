"""How often people and the judge picked the same answer."""

from dataclasses import dataclass

from evals.models import Pair, Review
from evals.reports.summary import Summary
from judges.calibration import sign
from judges.rates import Rate, rate

_WINNERS = {-1: "baseline", 0: "tie", 1: "candidate"}


@dataclass(frozen=True)
class Difference:
    pair: Pair
    review: Review
    judge_chose: str


@dataclass(frozen=True)
class Agreement:
    rate: Rate | None
    reviews: int
    differences: list[Difference]


def agreement(summary: Summary) -> Agreement:
    pairs = {pair.pk: pair for pair in summary.pairs}
    by_pair: dict[int, list[bool]] = {}
    differences = []
    for review in Review.objects.filter(pair__run=summary.run).order_by("created_at"):
        if (pair := pairs.get(review.pair_id)) and (outcome := pair.outcome):
            judged = sign(outcome.score if outcome.judged is None else outcome.judged)
            by_pair.setdefault(pair.pk, []).append(judged == review.sign)
            if judged != review.sign:
                differences.append(Difference(pair, review, _WINNERS[judged]))
    return Agreement(rate(by_pair.values()), sum(map(len, by_pair.values())), differences)
