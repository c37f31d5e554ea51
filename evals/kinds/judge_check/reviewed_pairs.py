"""A team's blind reviews serve as labels for checking a judge."""

from collections import defaultdict

from evals.engine.storage.records import StoredPair
from evals.evidence.answer import Answered
from evals.models import Pair, Review
from evals.plans.options import OptionError
from evals.plans.results import StepKind
from judges.calibration import LabelledPair, sign
from judges.pairs import Side
from judges.tasks import Task

MOST_REVIEWED_PAIRS = 50


def reviewed_pairs() -> list[LabelledPair]:
    """Give the most recently reviewed pairs, each labelled as most of its reviewers chose."""
    votes: dict[int, int] = defaultdict(int)
    for review in Review.objects.order_by("-created_at"):
        votes[review.pair_id] += review.sign
    if not votes:
        raise OptionError("reviews", "Nobody has reviewed a pair yet. Do so from a run's page.")
    pairs = Pair.objects.filter(pk__in=list(votes)[:MOST_REVIEWED_PAIRS])
    return [_labelled(pair, sign(votes[pair.pk])) for pair in pairs.order_by("pk")]


def _labelled(pair: Pair, expected: int) -> LabelledPair:
    answers = StoredPair(pair.pk).results(StepKind.ANSWER, Answered)
    first, second = (answers[side].answer.judged_text for side in Side)
    task = Task(
        id=f"{pair.task.id[:150]} ({pair.pk})", turns=pair.task.turns, context=pair.task.context
    )
    return LabelledPair(task=task, first=first, second=second, expected=expected)
