"""Some runs score answers that exist already, and so call only a judge."""

from collections.abc import Iterator, Mapping
from typing import Any

from evals.documents import hashed_form
from evals.plans.estimate import tokens_in
from evals.plans.plan import ExpectedCall, StepContext
from evals.plans.scored_plan import ScoredPlan, scorer_from_version_1
from evals.runners.answers import Answer
from evals.runners.prompts import Arm
from judges.pairs import Side


def _from_version_1(plan: dict[str, Any]) -> dict[str, Any]:
    return plan | {"scorer": scorer_from_version_1(plan), "fixed_answers": plan["given"]}


class FixedAnswersPlan(ScoredPlan):
    # There is one entry for each task.
    fixed_answers: tuple[dict[Side, Answer], ...]

    upgrades = (_from_version_1,)

    @property
    def arms(self) -> dict[Side, Arm]:
        return dict.fromkeys(Side, Arm(system=""))

    @property
    def models(self) -> dict[str, str]:
        return {"judge_model": self.judge} if self.judge else {}

    def answer(self, step: StepContext) -> Answer:
        return self.fixed_answers[step.task_index][step.side]

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for index, answers in enumerate(self.fixed_answers):
            tokens = sum(tokens_in(answer.judged_text) for answer in answers.values())
            yield from self.expected_judgements(index, tokens // len(Side))

    def own_inputs(self) -> Mapping[str, object]:
        return {
            **super().own_inputs(),
            "arms": {side: hashed_form(arm) for side, arm in self.arms.items()},
            "given": hashed_form(self)["fixed_answers"],
        }
