"""Some runs score answers that exist already, and so call only a judge."""

from collections.abc import Iterator, Mapping

from evals.documents import hashed_form
from evals.evidence.answer import Answer, Answered
from evals.plans.estimate import tokens_in
from evals.plans.plan import ExpectedCall, StepContext
from evals.plans.scored_plan import ScoredPlan
from evals.runners.arm import Arm
from judges.pairs import Side


class FixedAnswersPlan(ScoredPlan):
    # There is one entry for each task.
    fixed_answers: tuple[dict[Side, Answer], ...]

    @property
    def arms(self) -> dict[Side, Arm]:
        return dict.fromkeys(Side, Arm(model=self.model))

    @property
    def models(self) -> dict[str, str]:
        return {"judge_model": self.judge} if self.judge else {}

    def answer(self, step: StepContext) -> Answered:
        answer = self.fixed_answers[step.task_index][step.side]
        return Answered(
            answer=answer, checks=self.checks_on_text(self.tasks[step.task_index], answer)
        )

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for index, answers in enumerate(self.fixed_answers):
            tokens = sum(tokens_in(answer.judged_text) for answer in answers.values())
            yield from self.expected_judgements(index, tokens // len(Side))

    def own_inputs(self) -> Mapping[str, object]:
        return {**super().own_inputs(), "answers": hashed_form(self)["fixed_answers"]}
