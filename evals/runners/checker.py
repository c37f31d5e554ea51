"""A run's checker has what its tasks' checks on files and commands need, for every runner."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

from evals.documents import hashed_form, stable_hash
from evals.evidence.answer import Answer, Answered, UncheckedError
from evals.evidence.checking.checker import checks_in
from evals.formats.skills.skill import Skill
from evals.providers.errors import FatalError, ProviderError
from evals.runners.caller import FileReader
from evals.runners.staging import Staging
from evals.workspace.container.images import Progress
from evals.workspace.folders import SKILLS_PATH
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Workspace
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges import js_regex
from judges.assertions import Check
from judges.pairs import Side
from judges.tasks import Task
from judges.values import Text, Value


class CheckedWork(Value):
    """A finished answer is stored in this form, to be reused whole."""

    answer: Answer
    checks: tuple[Check, ...] = ()
    # This stands for the checks that were asked for.
    checks_key: str = ""
    # This says why they could not be made.
    problem: Text = ""

    def settles(self, checks_key: str) -> bool:
        return not checks_key or (checks_key == self.checks_key and not self.problem)

    def as_answered(self) -> Answered:
        if self.problem:
            raise UncheckedError(self.problem, self.answer)
        return Answered(answer=self.answer, checks=self.checks)


class WorkChecker(Value):
    """It is stored in its run's plan, so the run keeps its tests."""

    sandbox: Sandbox
    # These are the starting files and the hidden tests, by their digests.
    suite_files: dict[str, str]
    # By task, these are the patterns under `ran` that ask for a script which the baseline lacks.
    uncounted: dict[Text, tuple[Text, ...]] = {}
    staging: Staging = Staging()

    def key_of(self, task: Task) -> str:
        tests = self._digests(task.verify.files) if task.verify else {}
        hosts = self.staging.allowed_hosts
        return stable_hash([hashed_form(task), tests, self.uncounted.get(task.id), *hosts])

    def check(
        self, task: Task, answer: Answer, workspace: Workspace, read_files: FileReader
    ) -> CheckedWork:
        """The workspace is the one that the answer left, and is of no use afterwards."""
        tests = self.tests_of(task, read_files)
        uncounted = self.uncounted.get(task.id, ())
        try:
            checks = tuple(checks_in(workspace, task, answer, tests, uncounted))
        except FatalError:
            raise
        except OSError as error:
            return CheckedWork(answer=answer, problem=f"its workspace failed: {error.strerror}")
        except (ProviderError, js_regex.PatternError) as error:
            return CheckedWork(answer=answer, problem=str(error))
        return CheckedWork(answer=answer, checks=checks, checks_key=self.key_of(task))

    def tests_of(self, task: Task, read_files: FileReader) -> Mapping[str, bytes]:
        return read_files(self._digests(task.verify.files)) if task.verify else {}

    def check_a_copy(self, task: Task, answer: Answer, read_files: FileReader) -> CheckedWork:
        """This is for an answer that had no workspace, or whose stored changes are whole."""
        with self.staged(task, read_files) as spec, open_workspace(spec) as workspace:
            assert isinstance(workspace, HostFolder)
            workspace.apply(answer.changes)
            return self.check(task, answer, workspace, read_files)

    def staged(
        self, task: Task, read_files: FileReader, say: Progress = lambda _: None
    ) -> AbstractContextManager[WorkspaceSpec]:
        sandbox, digests = self.sandbox.inside(task.environment), self._digests(task.files)
        return self.staging.spec_for(task, sandbox, digests, read_files, say)

    def _digests(self, files: Mapping[str, str]) -> dict[str, str]:
        return {name: self.suite_files[path] for name, path in files.items()}


def uncounted_patterns(
    tasks: Sequence[Task], skills: Mapping[Side, Sequence[Skill]]
) -> dict[str, tuple[str, ...]]:
    by_task = {task.id: _beyond_the_baseline(task, skills) for task in tasks}
    return {task_id: patterns for task_id, patterns in by_task.items() if patterns}


def _beyond_the_baseline(task: Task, skills: Mapping[Side, Sequence[Skill]]) -> tuple[str, ...]:
    baseline, candidate = (
        [path for skill in skills[side] for path in skill.supporting_files] for side in Side
    )

    def is_beyond(pattern: str) -> bool:
        if not skills[Side.BASELINE] and f"{SKILLS_PATH}/" in pattern.replace("\\", ""):
            return True
        is_at_hand = any(_names(pattern, path) for path in [*baseline, *task.files])
        return not is_at_hand and any(_names(pattern, path) for path in candidate)

    return tuple(filter(is_beyond, task.assertions.ran))


def _names(pattern: str, path: str) -> bool:
    """Say whether a pattern asks for this very file, unlike `python` or `\\.py`."""
    name = posixpath.basename(path)
    words = pattern.replace("\\.", ".").replace("/", " ").replace("*", " ").split()
    if "." in name and name in (word.strip("^$()") for word in words):
        return True
    any_file = f"_{posixpath.splitext(name)[1]}"
    return js_regex.found(pattern, path) and not js_regex.found(pattern, any_file)
