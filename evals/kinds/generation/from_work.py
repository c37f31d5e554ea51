"""A model writes one task for each piece of real work, such as a commit or a conversation."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

from evals.plans.estimate import expected_call
from evals.plans.plan import ExpectedCall, Plan, StepContext, whole_reply
from evals.plans.results import NO_VERDICT, PASSED, RunRecords, RunResult, StepKind
from evals.providers.messages import Request
from evals.runners.chat import chat_request
from judges.tasks import Task
from judges.values import Text, Value

EXPECTED_REPLY_TOKENS = 600


class NewTask(Value):
    # Its entry in a tasks.yaml is kept as JSON text, since a database may sort an object's keys.
    entry_json: Text

    @property
    def entry(self) -> dict[str, Any]:
        return dict(json.loads(self.entry_json))


class FromWorkPlan(Plan):
    """Each of its tasks holds all that the writer is shown, and has the id of the task to write."""

    instructions: Text
    # The command line adds the tasks to the tasks.yaml in this folder.
    destination: Text

    reply_shape: ClassVar[type[Value]]
    # A report counts the pieces of work by this word.
    source_noun: ClassVar[str]

    @abstractmethod
    def entry(self, index: int, reply: str) -> Mapping[str, Any]:
        """Give the task as a tasks.yaml has it, or raise UnusableReplyError to ask again."""

    def files_of(self, task_id: str) -> Mapping[str, bytes]:
        """Give the files that a task's entry names, by their paths in the suite's folder."""
        return {}

    def perform(self, step: StepContext) -> NewTask:
        read = whole_reply(partial(self.entry, step.task_index))
        entry = step.caller.ask_and_read(self._request(self.tasks[step.task_index]), read)
        return NewTask(entry_json=json.dumps(entry))

    def expected_calls(self) -> Iterator[ExpectedCall]:
        for task in self.tasks:
            purpose = self.purpose(StepKind.ANSWER, task)
            yield expected_call(self._request(task), EXPECTED_REPLY_TOKENS, purpose)

    def result(self, records: RunRecords) -> RunResult:
        return RunResult(PASSED if records.answers(NewTask) else NO_VERDICT)

    def own_inputs(self) -> Mapping[str, object]:
        return {"instructions": self.instructions, "destination": self.destination}

    def _request(self, task: Task) -> Request:
        request = chat_request(task, self.instructions, self.model, self.max_tokens)
        schema, effort = self.reply_shape.model_json_schema(), self.options.effort
        return request.model_copy(update={"reply_schema": schema, "effort": effort})
