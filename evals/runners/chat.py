"""The chat runner answers in one call, with the skill pasted into the system prompt."""

from collections.abc import Iterator, Sequence
from typing import Self

from evals.documents import hashed_form
from evals.providers.messages import Message, Request
from evals.runners.answers import Answer
from evals.runners.interface import FileReader, ModelCaller, Runner, RunnerInputs
from evals.runners.prompts import FILE_BUDGET_CHARACTERS, arm_with
from judges.pairs import Side
from judges.tasks import Task


def conversation(task: Task) -> tuple[Message, ...]:
    """Give a task's messages.

    The context opens the first user turn, so the system prompt is the same for every task.
    """
    messages = [Message(role=turn.role, text=turn.content) for turn in task.turns]
    if task.context:
        opening = [messages.pop(0).text] if messages[0].role == "user" else []
        text = "\n\n".join([f"Context: {task.context}", *opening])
        messages.insert(0, Message(role="user", text=text))
    return tuple(messages)


def chat_request(task: Task, system: str, model: str, max_tokens: int) -> Request:
    return Request(model=model, system=system, messages=conversation(task), max_tokens=max_tokens)


class ChatRunner(Runner):
    name: str = "chat"

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        return cls(
            task_ids=frozenset(task.id for task in inputs.tasks),
            arms={side: arm_with(inputs.skills[side]) for side in Side},
        )

    def first_request(self, task: Task, side: Side, model: str, max_tokens: int) -> Request:
        return chat_request(task, self.arms[side].system, model, max_tokens)

    def answer(
        self, task: Task, side: Side, first: Request, caller: ModelCaller, read_files: FileReader
    ) -> Answer:
        reply = caller.ask(first)
        return Answer.model_validate({"text": reply.text, "stop": reply.stop})

    def hashed_inputs(self) -> dict[str, object]:
        return {"arms": hashed_form(self)["arms"]}

    def notes(self, tasks: Sequence[Task]) -> Iterator[str]:
        if left_out := sorted({path for arm in self.arms.values() for path in arm.files_left_out}):
            yield (
                f"Past the budget of {FILE_BUDGET_CHARACTERS:,} characters for a skill's files, "
                f"and so not given to the model: {', '.join(left_out)}."
            )
        if any(task.files for task in tasks):
            yield "The chat runner gives the model no starting files, though some tasks have them."
