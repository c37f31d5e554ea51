"""The chat runner puts the skill into the system prompt, and takes the reply as the answer.

The model reads a skill's other files through a tool. Where a provider cannot be trusted with
tools, they are pasted into the prompt instead.
"""

import json
from collections.abc import Iterator, Mapping
from html import escape
from typing import Self

from evals.evidence.activity import activity_of
from evals.evidence.answer import Answer, Answered
from evals.evidence.recording import with_actions
from evals.formats.files.text import as_text
from evals.providers.messages import Message, Request, Usage
from evals.runners import skill_reader
from evals.runners.arm import (
    FILE_BUDGET_CHARACTERS,
    NEUTRAL_PROMPT,
    on_demand_arm,
    pasted_arm,
    readable_files,
)
from evals.runners.chat_tools import ChatTools, mock_tools
from evals.runners.interface import Assignment, Runner, RunnerInputs
from evals.runners.limits import Limits
from evals.runners.tool_loop import converse, unknown_tools
from judges.pairs import Side
from judges.tasks import Task, Turn
from judges.values import Text

USUAL_READING_TOKENS = 5000
TOKENS_TO_ASK_FOR_A_FILE = 100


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


def _pasted(task: Task, suite_files: Mapping[str, bytes]) -> str:
    room = FILE_BUDGET_CHARACTERS
    parts = []
    for name, path in task.files.items():
        text = as_text(suite_files[path])
        if text is None or len(text) > room:
            text = "[It is not text, or is too long to show.]"
        room -= len(text)
        parts.append(f'<file path="{escape(name)}">\n{text}\n</file>')
    return "\n".join(parts)


class ChatRunner(Runner):
    name: str = "chat"
    # An estimate assumes that an answer reads this much.
    expected_reading_tokens: dict[Side, int] = {}
    # By task, these are the starting files as they are pasted after its prompt.
    pasted_files: dict[Text, Text] = {}

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        task_ids = frozenset(task.id for task in inputs.tasks)
        files = {side: readable_files(inputs.skills[side]) for side in Side}
        pasted = {task.id: _pasted(task, inputs.suite_files) for task in inputs.tasks if task.files}
        if not (task_ids and inputs.model_takes_tools and any(files.values())):
            arms = {
                side: pasted_arm(inputs.model, inputs.skills[side], inputs.tasks) for side in Side
            }
            return cls(task_ids=task_ids, arms=arms, pasted_files=pasted)
        return cls(
            task_ids=task_ids,
            arms={
                side: on_demand_arm(
                    inputs.model, NEUTRAL_PROMPT, skills, inputs.tasks, inputs.keep(files[side])
                )
                for side, skills in inputs.skills.items()
            },
            pasted_files=pasted,
            expected_reading_tokens={
                side: min(sum(map(len, files[side].values())) // 4, USUAL_READING_TOKENS)
                for side in Side
            },
        )

    def first_request(self, task: Task, side: Side, max_tokens: int) -> Request:
        if pasted := self.pasted_files.get(task.id):
            last = Turn(role="user", content=f"{task.prompt}\n\n{pasted}")
            task = task.model_copy(update={"turns": (*task.turns[:-1], last)})
        arm = self.arms[side]
        request = chat_request(task, arm.system_for(task), arm.model, max_tokens)
        tools = () if self.pastes_files else (skill_reader.READ_FILE,)
        return request.model_copy(update={"tools": (*tools, *mock_tools(task.mocks))})

    def answer(self, assignment: Assignment) -> Answered:
        found = self._reply_to(assignment)
        if checker := assignment.checker:
            return checker.check_a_copy(assignment.task, found, assignment.read_files).as_answered()
        return Answered(answer=found)

    def _reply_to(self, assignment: Assignment) -> Answer:
        first = assignment.first
        if not (first.tools or assignment.task.user):
            # Its request shows all its inputs.
            caller = assignment.caller_under(lambda _: "")
            reply = caller.ask(first)
            return Answer.model_validate({"text": reply.text, "stop": reply.stop})
        files = self.arms[assignment.side].files
        reader = skill_reader.SkillReader(assignment.read_files(files))
        caller = assignment.caller_under(lambda s: json.dumps(self.arms[s].files, sort_keys=True))
        scene = assignment.new_scene()
        tools = ChatTools(first.tools, reader, scene)
        most_turns = Limits().max_turns if assignment.task.mocks else skill_reader.MAX_TURNS
        found = converse(first, caller, tools.use, most_turns, scene.reply_to)
        if tools.actions:
            activity = activity_of(tools.actions, reader.files, first.system, ())
            found = found.model_copy(update={"actions": tuple(tools.actions), "activity": activity})
        found = scene.recorded_in(found, unknown_tools(first, found))
        if found.actions:
            found = with_actions(found, found.actions, reader.files)
        return found.with_activity(files_read=frozenset(reader.read_to_the_end))

    @property
    def pastes_files(self) -> bool:
        return not any(arm.files for arm in self.arms.values())

    def expected_turns(self, side: Side, reply_tokens: int) -> list[Usage]:
        if reading := self.expected_reading_tokens.get(side):
            asking = Usage(output_tokens=min(TOKENS_TO_ASK_FOR_A_FILE, reply_tokens))
            return [asking, Usage(input_tokens=reading, output_tokens=reply_tokens)]
        return super().expected_turns(side, reply_tokens)

    def setup(self) -> dict[str, object]:
        return super().setup() | {"pastes_files": self.pastes_files}

    def notes(self) -> Iterator[str]:
        if left_out := sorted({path for arm in self.arms.values() for path in arm.files_left_out}):
            yield (
                f"Past the budget of {FILE_BUDGET_CHARACTERS:,} characters for a skill's files, "
                f"and so not given to the model: {', '.join(left_out)}."
            )
