"""The agent as a runner: what it is given, and what its calls depend on."""

import json
from collections.abc import Iterator
from typing import Self

from evals.documents import hashed_form
from evals.providers.messages import Message, Request, Usage
from evals.runners.agent import loop
from evals.runners.agent.file_tools import listing
from evals.runners.agent.toolsets import TOOLS
from evals.runners.answers import Answer
from evals.runners.chat import conversation
from evals.runners.interface import FileReader, ModelCaller, Runner, RunnerInputs
from evals.runners.prompts import AGENT_PROMPT, on_demand_arm, readable_files
from evals.runners.rules import Rules
from judges.pairs import Side
from judges.tasks import Task

USUAL_TURNS = 8


class AgentRunner(Runner):
    name: str = "agent"
    rules: Rules
    tools_version: int = 1
    # Files are known by their digests.
    suite_files: dict[str, str]
    # This stands for what was installed in the toolchain when the run was planned.
    toolchain_hash: str = ""

    has_a_workspace = True

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        starting = {path for task in inputs.tasks for path in task.files.values()}
        toolchain = inputs.rules.sandbox.toolchain
        return cls(
            task_ids=frozenset(task.id for task in inputs.tasks),
            arms={
                side: on_demand_arm(AGENT_PROMPT, inputs.skills[side], inputs.tasks)
                for side in Side
            },
            rules=inputs.rules,
            tools_version=max(TOOLS),
            skill_files={side: inputs.keep(readable_files(inputs.skills[side])) for side in Side},
            suite_files=inputs.keep({path: inputs.suite_files[path] for path in sorted(starting)}),
            toolchain_hash=toolchain.contents_hash() if toolchain.folders else "",
        )

    def first_request(self, task: Task, side: Side, model: str, max_tokens: int) -> Request:
        *earlier, last = conversation(task)
        text = f"{last.text}\n\n<workspace-files>\n{listing(task.files)}\n</workspace-files>"
        return Request(
            model=model,
            system=self.arms[side].system_for(task),
            messages=(*earlier, Message(role="user", text=text)),
            max_tokens=max_tokens,
            tools=TOOLS[self.tools_version](self.rules),
        )

    def answer(
        self, task: Task, side: Side, first: Request, caller: ModelCaller, read_files: FileReader
    ) -> Answer:
        starting = {name: self.suite_files[path] for name, path in task.files.items()}
        readable = self.skill_files[side]
        # The first request shows none of these, yet they decide what the tools will return.
        extra_key = json.dumps([starting, readable, hashed_form(self.rules)], sort_keys=True)
        return loop.answer(
            first,
            read_files(starting),
            read_files(readable),
            self.rules,
            caller.with_extra_key(extra_key + self.toolchain_hash),
            as_first_released=self.tools_version == 1,
        )

    def hashed_inputs(self) -> dict[str, object]:
        return {"agents": hashed_form(self) | {"task_ids": sorted(self.task_ids)}}

    @property
    def description(self) -> str:
        return " as an agent"

    @property
    def may_run_commands(self) -> bool:
        return bool(self.rules.programs)

    def why_commands_are_refused(self) -> str:
        return self.rules.sandbox.why_unavailable() if self.rules.programs else ""

    def expected_turns(self, side: Side, reply_tokens: int) -> list[Usage]:
        return [
            Usage(input_tokens=turn * reply_tokens, output_tokens=reply_tokens)
            for turn in range(USUAL_TURNS)
        ]

    def setup(self) -> dict[str, object]:
        return super().setup() | {"rules": hashed_form(self.rules), "tools": self.tools_version}

    def warnings(self) -> Iterator[str]:
        for program in self.rules.allowed_commands:
            if why := self.rules.why_refused(program):
                yield f"{why}."
        if not self.rules.programs:
            return
        if not self.rules.sandboxed:
            yield "The agent's commands run without a sandbox."

    def stays_within(self, rules: Rules) -> bool:
        is_allowed = set(self.rules.allowed_commands) <= set(rules.allowed_commands)
        return is_allowed and self.rules.is_confined_like(rules)
