"""The pairwise scorer has a judge compare both answers, usually in both orders."""

import math
from collections.abc import Mapping
from typing import Self

from judges import calibration, pairwise
from judges.assertions import failures
from judges.naming import with_names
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
        variant = pairwise.FOR_THE_USERS_WORK if has_work or has_criteria else pairwise.FOR_THE_USER
        return cls(judge_model=judge, scale=PAIRWISE, prompt_variant=variant)

    @property
    def description(self) -> str:
        return "judged by {judge}"

    def judged_sides(self, alone: Side | None) -> list[Side]:
        return [alone] if alone else list(Side)

    def question(self, task: Task, first: str, second: str, skill_text: str) -> Question:
        return pairwise.question(task, first, second, self.prompt_variant)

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
        """The reason given is that of the firmest judgement."""
        judged = pairwise.pair_score(judgements.get(Side.CANDIDATE), judgements.get(Side.BASELINE))
        firmest = max(judgements, key=lambda side: abs(judgements[side].lead_of_first))
        winners = sorted(judgement.winner for judgement in judgements.values())
        has_both_orders = len(winners) == len(Side)
        by_position = winners in (["A", "A"], ["B", "B"])
        labels = (answers[side].label for side in (firmest, firmest.other))
        reason = with_names(judgements[firmest].rationale, *labels)
        caveat = " With the order swapped, the judge chose the other one." if by_position else ""
        baseline, candidate = answers[Side.BASELINE], answers[Side.CANDIDATE]
        # Between two equal answers, a judge that must choose has only their position to go by.
        are_alike = baseline.text == candidate.text
        is_by_checks = bool(failures(baseline.checks)) != bool(failures(candidate.checks))
        has_lengths = baseline.is_whole and candidate.is_whole and not (is_by_checks or are_alike)
        is_one_choice = winners in (["A"], ["B"]) and not are_alike
        return self._outcome_with_assertions(
            judged,
            answers,
            reasoning=reason + caveat,
            orders_agree=winners in (["A", "B"], ["tie", "tie"]) if has_both_orders else None,
            by_position=by_position if has_both_orders and not are_alike else None,
            first_won=winners == ["A"] if is_one_choice else None,
            length_ratio=math.log(len(candidate.text) / len(baseline.text))
            if has_lengths
            else None,
            by_length=calibration.longer_won(judged, len(baseline.text), len(candidate.text)),
        )
