"""Our own agent: the model calls tools in a workspace until it has no more to do."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Self

from evals.evidence.answer import Answer
from evals.evidence.denials import lost_between_commands
from evals.evidence.recording import with_evidence
from evals.evidence.skill_paths import SkillPaths
from evals.providers.messages import Message, Request, Usage
from evals.runners.agent.tools import Toolkit, listing, offered_tools
from evals.runners.agent.turns import Turns
from evals.runners.allowlist import Allowlist
from evals.runners.arm import agent_prompt, on_demand_arm, readable_files
from evals.runners.chat import conversation
from evals.runners.counterparts.relay import Relay
from evals.runners.in_workspace import USUAL_TURNS, WorkspaceRunner
from evals.runners.interface import Assignment, RunnerInputs
from evals.runners.tool_loop import converse, unknown_tools
from evals.workspace.interface import Workspace
from evals.workspace.opening import why_unavailable
from judges.pairs import Side
from judges.tasks import Task


class AgentRunner(WorkspaceRunner):
    name: str = "agent"
    allowed_commands: tuple[str, ...] = ()

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        arms = {
            side: on_demand_arm(
                inputs.model,
                agent_prompt(has_a_user=any(task.user for task in inputs.tasks)),
                skills,
                inputs.tasks,
                inputs.keep(readable_files(skills)),
            )
            for side, skills in inputs.skills.items()
        }
        return cls.of(inputs, arms=arms, allowed_commands=inputs.allowed_commands)

    @property
    def allowlist(self) -> Allowlist:
        return Allowlist(self.allowed_commands, self.sandbox)

    def first_request(self, task: Task, side: Side, max_tokens: int) -> Request:
        *earlier, last = conversation(task)
        files = f"\n\n<workspace-files>\n{listing(task.files)}\n</workspace-files>"
        # What an image or a kept starting state holds is not known yet.
        text = last.text if task.machine or task.is_staged else last.text + files
        return Request(
            model=self.arms[side].model,
            system=self.arms[side].system_for(task),
            messages=(*earlier, Message(role="user", text=text)),
            max_tokens=max_tokens,
            tools=offered_tools(self.allowlist, task),
        )

    def work(
        self, assignment: Assignment, workspace: Workspace, skill_files: Mapping[str, bytes]
    ) -> Answer:
        first, caller = assignment.first, assignment.caller
        scene = assignment.new_scene()
        toolkit = Toolkit(workspace, self.allowlist, SkillPaths(workspace, skill_files), scene)
        turns = Turns(toolkit, self.limits, caller)
        with closing(Relay(scene)) as relay:
            if self.may_run_commands and assignment.task.mocks.commands:
                workspace.connect(relay.bridge(with_servers=False))
            found = converse(first, caller, turns.use, self.limits.max_turns, scene.reply_to)
        found = found.model_copy(update={"actions": tuple(turns.actions)})
        found = scene.recorded_in(found, unknown_tools(first, found))
        if self.may_run_commands and any(each.blames_the_machine for each in turns.actions):
            found = found.with_activity(sandbox_problem=why_unavailable(self.sandbox))
        if self.sandbox.is_confined and not assignment.task.machine:
            lost = lost_between_commands(turns.actions, first.system)
            found = found.with_activity(lost_between_commands=lost) if lost else found
        own_skills = self.arms[assignment.side].own_skills
        return with_evidence(found, workspace, skill_files, first.system, own_skills)

    @property
    def description(self) -> str:
        return " as an agent"

    @property
    def may_run_commands(self) -> bool:
        return bool(self.allowlist.programs)

    def expected_turns(self, side: Side, reply_tokens: int) -> list[Usage]:
        return [
            Usage(input_tokens=turn * reply_tokens, output_tokens=reply_tokens)
            for turn in range(USUAL_TURNS)
        ]

    def setup(self) -> dict[str, object]:
        return super().setup() | {"allowed_commands": self.allowed_commands}

    def warnings(self) -> Iterator[str]:
        for program in self.allowed_commands:
            if why := self.allowlist.why_refused(program):
                yield f"{why}."
        if self.may_run_commands and not self.sandbox.is_confined:
            yield "The agent's commands run without a sandbox."
