"""A task's reference solution shows whether its tests can tell good work from none."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from evals.evidence.answer import Answer
from evals.evidence.checking.checker import checks_in
from evals.evidence.limits import shortened
from evals.formats.skills.skill import Skill
from evals.formats.suites.harbor.own_skills import skills_for
from evals.providers.errors import FatalError, ProviderError
from evals.runners.arm import by_folder, readable_files
from evals.runners.images import prepare_default_image, prepare_image
from evals.runners.staging import Staging, pinned
from evals.workspace.container.images import Progress
from evals.workspace.network.hosts import how_to_allow
from evals.workspace.opening import open_workspace, why_unavailable
from evals.workspace.processes import CommandResult
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.assertions import Check
from judges.tasks import Assertions, Task

SECONDS_TO_SOLVE = 1800
QUOTED_CHARACTERS = 1500


class Fault(Enum):
    PASSES_WITHOUT = auto()
    FAILS_WITH = auto()
    NOT_TRIED = auto()


class SolutionResult(NamedTuple):
    task_id: str
    # There is none if the tests pass with the solution and fail without it.
    fault: Fault | None = None
    problem: str = ""
    output: str = ""


def try_solutions(
    tasks: Sequence[Task],
    files: Mapping[str, bytes],
    own_skills: Skill | None,
    sandbox: Sandbox,
    staging: Staging,
    say: Progress,
) -> Iterator[SolutionResult]:
    """A task that cannot be tried is named too, and the others go on.

    A solution of Harbor's may use its task's own skills, which `own_skills` holds.
    """
    for task in tasks:
        skills = skills_for(task.id, own_skills) if own_skills else []
        own_sandbox = sandbox.inside(task.environment)
        try:
            if why := why_unavailable(own_sandbox):
                raise FatalError(why)
            if sandbox.is_a_container or task.machine:
                prepare_default_image(say)
            prepare_image(task, partial(_read, files=files), say)
            [to_stage] = pinned([task], staging.allowed_hosts)
            digests = {name: hashlib.sha256(files[p]).hexdigest() for name, p in task.files.items()}
            read_files = partial(_starting_files, task, files)
            with staging.spec_for(to_stage, own_sandbox, digests, read_files, say) as spec:
                result = _result(task, files, skills, spec)
            yield result
        except ProviderError as error:
            reason, _, log = str(error).partition("\n")
            yield SolutionResult(task.id, Fault.NOT_TRIED, f"it could not be tried: {reason}", log)


def _result(
    task: Task, files: Mapping[str, bytes], skills: Sequence[Skill], spec: WorkspaceSpec
) -> SolutionResult:
    without, _ = _tested(task.model_copy(update={"solution": None}), files, skills, spec)
    fault = Fault.PASSES_WITHOUT if without.passed else Fault.FAILS_WITH
    if without.passed:
        problem, output = "its tests pass though nothing was done", without.detail
    else:
        with_it, solving = _tested(task, files, skills, spec)
        if with_it.passed:
            return SolutionResult(task.id)
        problem, output = "its tests fail with its solution", with_it.detail
        if solving.exit_code or solving.limit_met:
            problem, output = "its solution fails, and so do its tests", solving.text
        if hosts := with_it.refused_hosts:
            problem += f". They were refused {', '.join(sorted(hosts))}. {how_to_allow(hosts)}"
    return SolutionResult(task.id, fault, problem, shortened(output.strip(), QUOTED_CHARACTERS))


def _tested(
    task: Task, files: Mapping[str, bytes], skills: Sequence[Skill], spec: WorkspaceSpec
) -> tuple[Check, CommandResult]:
    assert task.verify
    folders = {skill.name: folder for folder, skill in by_folder(skills).items()}
    with open_workspace(spec, readable_files(skills), folders) as workspace:
        solving = CommandResult(b"", 0)
        if solution := task.solution:
            workspace.put(_read(solution.files, files))
            seconds = (task.machine and task.machine.seconds) or SECONDS_TO_SOLVE
            solving = workspace.run(["bash", "-c", "--", solution.command], seconds)
        refused = workspace.refused_hosts
        answer = Answer(text=solving.text, stop="finished")
        only_tests = task.model_copy(update={"assertions": Assertions()})
        [check] = checks_in(workspace, only_tests, answer, _read(task.verify.files, files))
    return check.model_copy(update={"refused_hosts": check.refused_hosts | refused}), solving


def _starting_files(task: Task, files: Mapping[str, bytes], _: object) -> dict[str, bytes]:
    return _read(task.files, files)


def _read(paths: Mapping[str, str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {name: files[path] for name, path in paths.items()}
