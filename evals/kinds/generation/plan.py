"""The plans that make one structured call. Their one task holds all that the writer is shown."""

import posixpath
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from pydantic import JsonValue

from evals.documents import hashed_form
from evals.formats.editing import text_of
from evals.formats.skills.skill import Skill
from evals.kinds.generation import draft, edits
from evals.kinds.generation.draft import Draft, DraftSpec
from evals.kinds.generation.edits import Edits, WrittenEdits
from evals.kinds.trial.plan import TrialPlan
from evals.plans.estimate import expected_call
from evals.plans.model_defaults import answering_model
from evals.plans.options import Options
from evals.plans.plan import ExpectedCall, Plan, StepContext, one_turn_task, whole_reply
from evals.plans.results import NO_VERDICT, PASSED, RunRecords, RunResult, StepKind
from evals.plans.work import RunRequest
from evals.providers.messages import Request
from evals.providers.registry import provider_of
from evals.runners.chat import chat_request
from judges.questions import quoted
from judges.tasks import Task
from judges.values import Text, Value

USUAL_MAX_TOKENS_OF_A_DRAFT = 16_000


class GenerationPlan(Plan):
    instructions: Text

    @property
    @abstractmethod
    def expected_reply_tokens(self) -> int: ...

    @property
    @abstractmethod
    def reply_schema(self) -> dict[str, JsonValue]: ...

    @abstractmethod
    def read(self, skill: Skill, reply: str) -> Value:
        """Give what the step stores, or raise UnusableReplyError to have it asked again."""

    def perform(self, step: StepContext) -> Value:
        read = whole_reply(partial(self.read, step.read_skill()))
        return step.caller.ask_and_read(self._request(), read)

    def expected_calls(self) -> Iterator[ExpectedCall]:
        purpose = self.purpose(StepKind.ANSWER, self.tasks[0])
        yield expected_call(self._request(), self.expected_reply_tokens, purpose)

    def _request(self) -> Request:
        request = chat_request(self.tasks[0], self.instructions, self.model, self.max_tokens)
        schema, effort = self.reply_schema, self.options.effort
        return request.model_copy(update={"reply_schema": schema, "effort": effort})


class DraftPlan(GenerationPlan):
    spec: DraftSpec

    kind = "draft"

    @property
    def expected_reply_tokens(self) -> int:
        return 4000 + 2000 * len({need.kind for need in self.spec.needs})

    @property
    def reply_schema(self) -> dict[str, JsonValue]:
        return self.spec.reply_schema

    def read(self, skill: Skill, reply: str) -> Draft:
        return draft.read_draft(self.spec, skill, reply)

    def result(self, records: RunRecords) -> RunResult:
        if drafts := records.answers(Draft):
            return RunResult(PASSED, suite=drafts[0].value.suite(self.spec.name))
        return RunResult(NO_VERDICT)

    def own_inputs(self) -> Mapping[str, object]:
        return {"instructions": self.instructions, "spec": hashed_form(self.spec)}


class EditsPlan(GenerationPlan):
    # An edit may not quote these, which are all the tasks that it will be chosen on.
    seen_tasks: tuple[Task, ...]
    in_a_client: bool

    kind = "edits"
    keeps_its_sample = True

    @property
    def expected_reply_tokens(self) -> int:
        return 2000

    @property
    def reply_schema(self) -> dict[str, JsonValue]:
        return WrittenEdits.model_json_schema()

    def read(self, skill: Skill, reply: str) -> Edits:
        return edits.read_edits(reply, skill, self.seen_tasks, in_a_client=self.in_a_client)

    def result(self, records: RunRecords) -> RunResult:
        return RunResult(PASSED if records.answers(Edits) else NO_VERDICT)

    def own_inputs(self) -> Mapping[str, object]:
        return {"instructions": self.instructions}


def draft_request(skill: Skill, spec: DraftSpec, options: Options) -> RunRequest:
    spec = spec.for_skill(skill)
    max_tokens = options.max_tokens or USUAL_MAX_TOKENS_OF_A_DRAFT
    plan = DraftPlan(
        subject=skill.name,
        options=options.changed(runs=1, max_tokens=max_tokens),
        model=answering_model(options),
        max_tokens=max_tokens,
        tasks=(one_turn_task("draft", draft.material(skill, spec)),),
        spec=spec,
        instructions=spec.instructions,
    )
    return RunRequest(plan, candidate=skill)


def edits_request(
    skill: Skill, survey: TrialPlan, weak_spots: Sequence[tuple[str, str]], options: Options
) -> RunRequest:
    """`survey` is the plan of the run that found the weak spots."""
    in_a_client = survey.client is not None
    material = quoted([(posixpath.basename(skill.main), text_of(skill)), *weak_spots])
    plan = EditsPlan(
        subject=skill.name,
        options=options.changed(runs=1),
        model=survey.model,
        # The answers' limit may be far too low for a list of edits.
        max_tokens=max(options.max_tokens or 0, provider_of(survey.model).default_max_tokens),
        tasks=(one_turn_task("edits", material),),
        instructions=edits.instructions(skill.kind, in_a_client=in_a_client),
        seen_tasks=survey.tasks,
        in_a_client=in_a_client,
    )
    return RunRequest(plan, candidate=skill)
