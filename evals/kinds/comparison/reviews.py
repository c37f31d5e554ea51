"""People review a comparison's pairs blind, and their choices are set beside the judge's."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from evals import documents
from evals.models import Pair, Review, Run
from judges.calibration import sign
from judges.pairs import Outcome, Side
from judges.rates import Rate, rate

_WINNERS = {-1: "baseline", 0: "tie", 1: "candidate"}


@dataclass(frozen=True)
class Disagreement:
    pair: Pair
    review: Review
    judge_chose: str


@dataclass(frozen=True)
class Agreement:
    rate: Rate | None
    reviews: int
    differences: list[Disagreement]


def agreement(run: Run) -> Agreement:
    reviews = Review.objects.filter(pair__run=run, pair__outcome__isnull=False)
    by_pair: dict[int, list[bool]] = {}
    differences = []
    for review in reviews.select_related("pair").order_by("created_at"):
        outcome = documents.load(Outcome, review.pair.outcome)
        judged = sign(outcome.score if outcome.judged is None else outcome.judged)
        by_pair.setdefault(review.pair_id, []).append(judged == review.sign)
        if judged != review.sign:
            differences.append(Disagreement(review.pair, review, _WINNERS[judged]))
    return Agreement(rate(by_pair.values()), sum(map(len, by_pair.values())), differences)


def review_order(pair_ids: Iterable[int], reviewer: str, start: int | None) -> list[int]:
    """Give this reviewer's secret order. Pairs before `start` were skipped, so they come last."""
    first = b"" if start is None else _secret_draw(start, reviewer)
    draws = {pair_id: _secret_draw(pair_id, reviewer) for pair_id in pair_ids}
    return sorted(draws, key=lambda pair_id: (draws[pair_id] < first, draws[pair_id]))


def blind_order(pair_id: int, reviewer: str) -> dict[str, Side]:
    """Give the side that this reviewer sees as A, and the one seen as B."""
    first = Side.BASELINE if _secret_draw(pair_id, reviewer)[-1] % 2 else Side.CANDIDATE
    return {"A": first, "B": first.other}


def _secret_draw(pair_id: int, reviewer: str) -> bytes:
    """Draw bytes with the server's secret, so that nothing on a page gives the arms away."""
    return salted_hmac("skilleval review", f"{pair_id} {reviewer}", algorithm="sha256").digest()
