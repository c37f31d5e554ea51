"""The scorers, by the names that `--scoring` takes and that plans store."""

from typing import Annotated

from pydantic import SerializeAsAny

from judges.scorers.assertions_alone import AssertionsScorer
from judges.scorers.graded import GradedScorer
from judges.scorers.interface import JudgeScorer, Scorer
from judges.scorers.pairwise import PairwiseScorer
from judges.values import chosen_by_name

JUDGE_SCORERS: dict[str, type[JudgeScorer]] = {"pairwise": PairwiseScorer, "graded": GradedScorer}
SCORERS: dict[str, type[Scorer]] = {**JUDGE_SCORERS, "assertions": AssertionsScorer}

AnyScorer = Annotated[SerializeAsAny[Scorer], chosen_by_name(SCORERS)]
