"""The graded scorer has a judge mark each answer by itself, on the task's rubric."""

from collections.abc import Mapping
from typing import Self

from judges import rubric
from judges.pairs import Outcome, Side
from judges.questions import FOR_WORK, PLAIN, Question
from judges.scorers.interface import CheckedAnswer, JudgeScorer
from judges.scores import GRADED
from judges.tasks import Task

EXPECTED_REPLY_TOKENS = 300
EXPECTED_TOKENS_PER_DIMENSION = 80


class GradedScorer(JudgeScorer):
    name: str = "graded"

    judgement_type = rubric.Grading
    answer_names = ("the answer",)
    suits_local_models = False

    @classmethod
    def create(cls, judge: str, *, has_work: bool = False, has_criteria: bool = False) -> Self:
        return cls(judge_model=judge, scale=GRADED, prompt_variant=FOR_WORK if has_work else PLAIN)

    @property
    def description(self) -> str:
        return "graded by {judge}"

    def question(self, task: Task, first: str, second: str, skill_text: str) -> Question:
        return rubric.question(task, first, skill_text, self.prompt_variant)

    def read(self, task: Task, reply: str) -> rubric.Grading:
        return rubric.read(task, reply)

    def expected_tokens(self, task: Task, answer_tokens: int) -> tuple[int, int]:
        dimensions = len(rubric.rubric_of(task).dimensions)
        return answer_tokens, EXPECTED_REPLY_TOKENS + EXPECTED_TOKENS_PER_DIMENSION * dimensions

    @property
    def sides_judged_in_a_tie(self) -> tuple[Side, ...]:
        """A task still needs its total, by which it passes or fails."""
        return (Side.BASELINE,)

    def outcome(
        self,
        task: Task,
        answers: Mapping[Side, CheckedAnswer],
        judgements: Mapping[Side, rubric.Grading],
    ) -> Outcome:
        """The reason given is the candidate's, on the dimension where the arms differ most."""
        points = {side: judgements[side].points for side in Side}
        baseline = points[Side.BASELINE]
        telling = max(
            judgements[Side.CANDIDATE].dimensions,
            key=lambda mark: (mark.name != rubric.ADHERENCE, abs(mark.score - baseline[mark.name])),
        )
        labels = {each.name: each.label for each in rubric.rubric_of(task).dimensions}
        return self._outcome_with_assertions(
            rubric.pair_score(baseline, points[Side.CANDIDATE]),
            answers,
            reasoning=f"{labels[telling.name]}: {telling.rationale}",
            points=points,
        )

    def hashed_inputs(self) -> dict[str, object]:
        return super().hashed_inputs() | {"is_graded": True}
