"""A chat model has no workspace. Its tools read a skill's files, and call a task's mocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evals.evidence.actions import Action, Status
from evals.providers.messages import Reply, Tool, ToolCall
from evals.runners.counterparts.scene import Scene
from evals.runners.counterparts.tools import run_mock_command, service_tools, use_service_tool
from evals.runners.skill_reader import READ_FILE, SkillReader
from evals.runners.tool_arguments import texts_given, tool_with, words_of_one_program
from evals.runners.tool_loop import ToolError, ToolTurn, result_of
from judges.counterparts import Mocks

RUN_COMMAND = "run_command"


def mock_tools(mocks: Mocks) -> Iterator[Tool]:
    if mocks.commands:
        description = "Run one program, without a shell, and get its exit code and output."
        yield tool_with(RUN_COMMAND, f"{description} {_programs(mocks)}", ["command"])
    yield from service_tools(mocks)


@dataclass(frozen=True)
class ChatTools:
    offered: Sequence[Tool]
    reader: SkillReader
    scene: Scene
    # These are its calls of mocks, and the commands that it was refused.
    actions: list[Action] = field(default_factory=list)

    def use(self, reply: Reply) -> ToolTurn:
        calls = enumerate(reply.tool_calls)
        results = tuple(result_of(call, number, self._use) for number, call in calls)
        return ToolTurn(results, self.scene.limit_met)

    def _use(self, call: ToolCall) -> str:
        if call.name not in (names := [tool.name for tool in self.offered]):
            others = "The only one is" if len(names) == 1 else "The tools are:"
            raise ToolError(f"There is no such tool. {others} {', '.join(names) or 'none'}.")
        if call.name == READ_FILE.name:
            return self.reader.read(call)
        if (action := use_service_tool(self.scene, call)) is None:
            action = self._run(texts_given(call, ["command"])["command"])
        self.actions.append(action)
        self.scene.position = len(self.actions)
        if action.status in (Status.FAILED, Status.REFUSED):
            raise ToolError(action.output)
        is_a_command = action.kind == "command"
        return f"Exit code {action.exit_code}\n{action.output}" if is_a_command else action.output

    def _run(self, command: str) -> Action:
        mocks, action = self.scene.task.mocks, Action(kind="command", text=command)
        try:
            words = words_of_one_program(command, mocks.commands.__contains__, _programs(mocks))
        except ToolError as error:
            return action.ended(Status.REFUSED, str(error))
        return run_mock_command(self.scene, action, words)


def _programs(mocks: Mocks) -> str:
    return f"The programs are: {', '.join(sorted(mocks.commands))}."
