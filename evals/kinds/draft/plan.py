"""The plan of a draft. Its one task holds the skill that the suite is to test."""

from collections.abc import Iterator, Mapping
from typing import Any

from evals.documents import hashed_form
from evals.formats.skill import Skill
from evals.kinds.draft import steps
from evals.kinds.draft.steps import Draft, DraftSpec
from evals.plans.estimate import expected_call
from evals.plans.model_defaults import answering_model
from evals.plans.options import Options
from evals.plans.plan import ExpectedCall, Plan, StepContext, one_turn_task, whole_reply
from evals.plans.results import NO_VERDICT, PASSED, RunRecords, RunResult, StepKind
from evals.plans.work import RunRequest
from evals.providers.messages import Request
from evals.runners.chat import chat_request
from evals.runners.prompts import Arm
from judges.pairs import Side
from judges.values import Text

USUAL_MAX_TOKENS = 16_000
EXPECTED_REPLY_TOKENS = 4000


def _from_version_1(plan: dict[str, Any]) -> dict[str, Any]:
    return plan | {"spec": plan["brief"], "instructions": plan["arms"]["candidate"]["system"]}


class DraftPlan(Plan):
    spec: DraftSpec
    instructions: Text

    kind = "draft"
    upgrades = (_from_version_1,)

    def perform(self, step: StepContext) -> Draft:
        skill = step.read_skill()
        read = whole_reply(lambda text: steps.read_draft(self.spec, skill, text))
        return step.caller.ask_and_read(self._request(), read)

    def expected_calls(self) -> Iterator[ExpectedCall]:
        purpose = self.purpose(StepKind.ANSWER, self.tasks[0])
        yield expected_call(self._request(), EXPECTED_REPLY_TOKENS, purpose)

    def result(self, records: RunRecords) -> RunResult:
        if drafts := records.answers(Draft):
            return RunResult(PASSED, suite=drafts[0].value.suite(self.spec.name))
        return RunResult(NO_VERDICT)

    def own_inputs(self) -> Mapping[str, object]:
        arm = Arm(system=self.instructions)
        return {"arms": {Side.CANDIDATE: hashed_form(arm)}, "brief": hashed_form(self.spec)}

    def _request(self) -> Request:
        request = chat_request(self.tasks[0], self.instructions, self.model, self.max_tokens)
        schema, effort = self.spec.reply_schema, self.options.effort
        return request.model_copy(update={"reply_schema": schema, "effort": effort})


def draft_request(skill: Skill, spec: DraftSpec, options: Options) -> RunRequest:
    max_tokens = options.max_tokens or USUAL_MAX_TOKENS
    plan = DraftPlan(
        subject=skill.name,
        options=options.changed(runs=1, max_tokens=max_tokens),
        model=answering_model(options),
        max_tokens=max_tokens,
        tasks=(one_turn_task("draft", steps.material(skill)),),
        spec=spec,
        instructions=spec.instructions,
    )
    return RunRequest(plan, candidate=skill)
