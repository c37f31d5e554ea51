"""A task's reference solution shows whether its tests can tell good work from none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from evals.formats.harbor.own_skills import skills_for
from evals.formats.skill import Skill
from evals.providers.errors import FatalError, ProviderError
from evals.runners.agent.changes import is_work
from evals.runners.agent.limits import shortened
from evals.runners.agent.workspace import Workspace, fill
from evals.runners.answers import Answer, UncheckedError
from evals.runners.checking.hidden_tests import run_hidden_tests
from evals.runners.environments import Images
from evals.runners.interface import RunnerInputs
from evals.runners.machines.workspace import MachineWorkspace
from evals.runners.prompts import readable_files
from evals.runners.rules import Rules
from evals.runners.workplaces import Workplace
from evals.sandbox.container.images import Progress
from evals.sandbox.interface import CommandResult
from judges.assertions import Check
from judges.tasks import Solution, Task

SECONDS_TO_SOLVE = 1800
QUOTED_CHARACTERS = 1500


class Trial(NamedTuple):
    task_id: str
    # It is "" if the tests pass with the solution and fail without it.
    problem: str = ""
    output: str = ""


def try_solutions(
    tasks: Sequence[Task],
    files: Mapping[str, bytes],
    own_skills: Skill | None,
    rules: Rules,
    say: Progress,
) -> Iterator[Trial]:
    """A task that cannot be tried is named too, and the others go on.

    A solution of Harbor's may use its task's own skills, which `own_skills` holds.
    """
    for task in tasks:
        skills = skills_for(task.id, own_skills) if own_skills else []
        try:
            yield _Trial(task, files, skills, rules.inside(task.environment)).run(say)
        except (ProviderError, UncheckedError) as error:
            reason, _, log = str(error).partition("\n")
            yield Trial(task.id, f"it could not be tried: {reason}", log)


@dataclass
class _Trial:
    task: Task
    files: Mapping[str, bytes]
    skills: Sequence[Skill]
    rules: Rules

    @cached_property
    def inputs(self) -> RunnerInputs:
        return RunnerInputs({}, [self.task], self.files, self.rules)

    def run(self, say: Progress) -> Trial:
        if why := self.rules.sandbox.why_unavailable():
            raise FatalError(why)
        if images := Images.create(self.inputs):
            images.prepare([self.task], self._read, say)
        without, _ = self._tested(None)
        if without.passed:
            return Trial(
                self.task.id, "its tests pass though nothing was done", _end(without.detail)
            )
        with_it, solving = self._tested(self.task.solution)
        if with_it.passed:
            return Trial(self.task.id)
        assert solving
        if solving.exit_code or solving.limit_met:
            printed = solving.output.decode(errors="replace")
            return Trial(self.task.id, "its solution fails, and so do its tests", _end(printed))
        return Trial(self.task.id, "its tests fail with its solution", _end(with_it.detail))

    def _tested(self, solution: Solution | None) -> tuple[Check, CommandResult | None]:
        task = self.task
        assert task.verify
        suite_files = self.inputs.keep_suite_files(task.suite_paths)
        skill_files = self.inputs.keep(readable_files(self.skills))
        names = tuple(skill.name for skill in self.skills)
        with Workplace(task, suite_files, skill_files, names).open(self._read) as workspace:
            solving = self._solve(solution, workspace) if solution else None
            answer = workspace.tested(Answer(text="", stop="finished"))
            changes = workspace.net_changes(is_work)
        if answer.test_result:
            return answer.test_result, solving
        text = solving.output.decode(errors="replace") if solving else ""
        answer = Answer(text=text, stop="finished", changes=changes)
        starting, tests = self._of(task.files), self._of(task.verify.files)
        return run_hidden_tests(task, answer, starting, tests, self.rules), solving

    def _solve(self, solution: Solution, workspace: Workspace) -> CommandResult:
        files = self._of(solution.files)
        if isinstance(workspace, MachineWorkspace):
            workspace.machine.put(files)
        else:
            fill(workspace.root, files)
        words = ["bash", "-c", "--", solution.command]
        result = workspace.sandbox_under(self.rules).run(words, workspace.home, SECONDS_TO_SOLVE)
        workspace.take_changes()
        return result

    def _of(self, paths: Mapping[str, str]) -> dict[str, bytes]:
        return {name: self.files[path] for name, path in paths.items()}

    def _read(self, digests: Mapping[str, str]) -> dict[str, bytes]:
        return {name: self.inputs.kept_files[digest] for name, digest in digests.items()}


def _end(text: str) -> str:
    return shortened(text.strip(), QUOTED_CHARACTERS)
