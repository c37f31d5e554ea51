"""The pairwise scorer has a judge compare both answers, usually in both orders."""

from collections.abc import Mapping
from typing import Self

from judges import calibration, pairwise
from judges.pairs import Outcome, Side
from judges.questions import Question
from judges.scorers.interface import CheckedAnswer, JudgeScorer
from judges.scores import PAIRWISE
from judges.tasks import Task

EXPECTED_REPLY_TOKENS = 300


class PairwiseScorer(JudgeScorer):
    name: str = "pairwise"

    judgement_type = pairwise.Judgement
    answer_names = ("answer A", "answer B")

    @classmethod
    def create(cls, judge: str, *, has_work: bool = False, has_criteria: bool = False) -> Self:
        version = 2 if has_work or has_criteria else 1
        return cls(judge_model=judge, scale=PAIRWISE, prompt_version=version)

    @property
    def description(self) -> str:
        return "judged by {judge}"

    def judged_sides(self, alone: Side | None) -> list[Side]:
        return [alone] if alone else list(Side)

    def question(self, task: Task, first: str, second: str, skill_text: str) -> Question:
        return pairwise.question(task, first, second, self.prompt_version)

    def read(self, task: Task, reply: str) -> pairwise.Judgement:
        return pairwise.read(reply)

    def expected_tokens(self, task: Task, answer_tokens: int) -> tuple[int, int]:
        return 2 * answer_tokens, EXPECTED_REPLY_TOKENS

    def outcome(
        self,
        task: Task,
        answers: Mapping[Side, CheckedAnswer],
        judgements: Mapping[Side, pairwise.Judgement],
    ) -> Outcome:
        """The reason given is that of the firmest judgement, and says who its "A" was."""
        judged = pairwise.pair_score(judgements.get(Side.CANDIDATE), judgements.get(Side.BASELINE))
        firmest = max(judgements, key=lambda side: abs(judgements[side].lead_of_first))
        winners = sorted(judgement.winner for judgement in judgements.values())
        has_both_orders = len(winners) == len(Side)
        by_position = winners in (["A", "A"], ["B", "B"])
        caveat = "; the judge chose the same position in both orders" if by_position else ""
        baseline, candidate = answers[Side.BASELINE], answers[Side.CANDIDATE]
        return self._outcome_with_assertions(
            judged,
            answers,
            reasoning=f"{judgements[firmest].rationale} (A is {answers[firmest].label}{caveat})",
            orders_agree=winners in (["A", "B"], ["tie", "tie"]) if has_both_orders else None,
            by_position=by_position if has_both_orders else None,
            by_length=calibration.longer_won(judged, len(baseline.text), len(candidate.text)),
        )
