"""The agent as a runner: what it is given, and what its calls depend on."""

import json
from collections.abc import Iterator
from typing import Self

from evals.documents import hashed_form, stable_hash
from evals.providers.messages import Message, Request, Usage
from evals.runners.agent import loop
from evals.runners.agent.file_tools import listing
from evals.runners.agent.toolsets import TOOLS
from evals.runners.answers import Answer
from evals.runners.chat import conversation
from evals.runners.interface import FileReader, ModelCaller, Runner, RunnerInputs
from evals.runners.prompts import AGENT_PROMPT, on_demand_arm, readable_files
from evals.runners.rules import Rules
from evals.runners.workplaces import Workplace, paths_for_a_runner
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
        starting = {path for task in inputs.tasks for path in paths_for_a_runner(task)}
        return cls(
            task_ids=frozenset(task.id for task in inputs.tasks),
            arms={
                side: on_demand_arm(AGENT_PROMPT, inputs.skills[side], inputs.tasks)
                for side in Side
            },
            rules=inputs.rules,
            tools_version=max(TOOLS),
            skill_files={side: inputs.keep(readable_files(inputs.skills[side])) for side in Side},
            suite_files=inputs.keep_suite_files(starting),
            toolchain_hash=inputs.rules.sandbox.toolchain.contents_hash(),
        )

    def first_request(self, task: Task, side: Side, model: str, max_tokens: int) -> Request:
        *earlier, last = conversation(task)
        files = f"\n\n<workspace-files>\n{listing(task.files)}\n</workspace-files>"
        # A machine's files are in its image, which is not known yet.
        text = last.text if task.machine else last.text + files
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
        readable = self.skill_files[side]
        place = Workplace(task, self.suite_files, readable, self.arms[side].skill_names)
        # The first request shows none of these, yet they decide what the tools will return.
        shaping = [place.starting_files, readable, hashed_form(self.rules)]
        key = json.dumps(shaping, sort_keys=True) + self.toolchain_hash + place.environment_key
        caller = caller.with_extra_key(key)

        def make() -> Answer:
            with place.open(read_files) as workspace:
                is_the_first = self.tools_version == 1
                return place.signed(
                    loop.answer(
                        first, workspace, self.rules, caller, as_first_released=is_the_first
                    )
                )

        if not task.machine:
            return make()
        whole = stable_hash([hashed_form(first), place.tests_key])
        return caller.whole_answer(first.model, whole, Answer, make)

    def hashed_inputs(self) -> dict[str, object]:
        return {"agents": hashed_form(self) | {"task_ids": sorted(self.task_ids)}}

    @property
    def description(self) -> str:
        return " as an agent"

    @property
    def may_run_commands(self) -> bool:
        return bool(self.rules.programs)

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
        is_allowed = bool(self.rules.image) or set(self.rules.allowed_commands) <= set(
            rules.allowed_commands
        )
        return is_allowed and self.rules.is_confined_like(rules)
