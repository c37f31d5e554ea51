"""The plan of a run that writes edits. Its one task holds all that the writer is shown."""

from collections.abc import Iterator, Mapping, Sequence

from evals.formats.editing import text_of
from evals.formats.skill import Skill
from evals.kinds.edits import writing
from evals.kinds.edits.writing import Edits, WrittenEdits
from evals.kinds.trial.plan import TrialPlan
from evals.plans.estimate import expected_call
from evals.plans.options import Options
from evals.plans.plan import ExpectedCall, Plan, StepContext, one_turn_task, whole_reply
from evals.plans.results import NO_VERDICT, PASSED, RunRecords, RunResult, StepKind
from evals.plans.work import RunRequest
from evals.providers.messages import Request
from evals.providers.registry import provider_of
from evals.runners.chat import chat_request
from judges.questions import quoted
from judges.tasks import Task
from judges.values import Text

EXPECTED_REPLY_TOKENS = 2000


class EditsPlan(Plan):
    instructions: Text
    # An edit may not quote these, which are all the tasks that it will be chosen on.
    seen_tasks: tuple[Task, ...]
    in_a_client: bool

    kind = "edits"

    def perform(self, step: StepContext) -> Edits:
        skill = step.read_skill()

        def read(text: str) -> Edits:
            return writing.read_edits(text, skill, self.seen_tasks, in_a_client=self.in_a_client)

        return step.caller.ask_and_read(self._request(), whole_reply(read))

    def expected_calls(self) -> Iterator[ExpectedCall]:
        purpose = self.purpose(StepKind.ANSWER, self.tasks[0])
        yield expected_call(self._request(), EXPECTED_REPLY_TOKENS, purpose)

    def result(self, records: RunRecords) -> RunResult:
        return RunResult(PASSED if records.answers(Edits) else NO_VERDICT)

    def own_inputs(self) -> Mapping[str, object]:
        return {"brief": self.instructions}

    def _request(self) -> Request:
        request = chat_request(self.tasks[0], self.instructions, self.model, self.max_tokens)
        schema, effort = WrittenEdits.model_json_schema(), self.options.effort
        return request.model_copy(update={"reply_schema": schema, "effort": effort})


def edits_request(
    skill: Skill, survey: TrialPlan, weak_spots: Sequence[tuple[str, str]], options: Options
) -> RunRequest:
    """`survey` is the plan of the run that found the weak spots."""
    in_a_client = survey.client is not None
    material = quoted([("SKILL.md", text_of(skill)), *weak_spots])
    plan = EditsPlan(
        subject=skill.name,
        options=options.changed(runs=1),
        model=survey.model,
        # The answers' limit may be far too low for a list of edits.
        max_tokens=max(options.max_tokens or 0, provider_of(survey.model).default_max_tokens),
        tasks=(one_turn_task("edits", material),),
        instructions=writing.instructions(in_a_client=in_a_client),
        seen_tasks=survey.tasks,
        in_a_client=in_a_client,
    )
    return RunRequest(plan, candidate=skill)
