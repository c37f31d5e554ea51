"""What the runners that work in a workspace share: opening it, checking the work, and reuse."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import ClassVar, Self

from evals.documents import hashed_form, stable_hash
from evals.evidence.answer import Answer, Answered
from evals.runners import leaks
from evals.runners.arm import folder_names
from evals.runners.caller import FileReader
from evals.runners.checker import CheckedWork
from evals.runners.interface import Assignment, Runner, RunnerInputs
from evals.runners.limits import Limits
from evals.runners.staging import Staging
from evals.workspace.container.images import Progress, image_id
from evals.workspace.folders import folders_in
from evals.workspace.interface import Workspace
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.pairs import Side
from judges.tasks import Task
from judges.values import Text

USUAL_TURNS = 8
# No answer depends on the settings of a container that begin so.
_UNFELT = ("tests_", "wanted_")


class WorkspaceRunner(Runner):
    sandbox: Sandbox
    limits: Limits
    # These are the tasks' starting files, by their digests.
    suite_files: dict[str, str]
    # This stands for what was installed in the toolchain when the run was planned.
    toolchain_hash: str = ""
    staging: Staging = Staging()
    # Only the candidate should show these to a model.
    candidates_marks: tuple[Text, ...] = ()

    has_a_workspace = True
    # It puts a project's instruction files before its model, unasked.
    reads_instruction_files: ClassVar[bool] = False

    @classmethod
    def of(cls, inputs: RunnerInputs, **own: object) -> Self:
        starting = {path for task in inputs.tasks for path in task.files.values()}
        shared = {
            "task_ids": frozenset(task.id for task in inputs.tasks),
            "sandbox": inputs.sandbox,
            "limits": inputs.limits,
            "suite_files": inputs.keep_suite_files(starting),
            "toolchain_hash": inputs.sandbox.programs.contents_hash(),
            "staging": inputs.staging,
            "candidates_marks": leaks.marks_of_the_candidate(
                inputs.skills[Side.CANDIDATE], inputs.skills[Side.BASELINE], inputs.tasks
            ),
        }
        return cls.model_validate(shared | own)

    @abstractmethod
    def work(
        self, assignment: Assignment, workspace: Workspace, skill_files: Mapping[str, bytes]
    ) -> Answer:
        """Have the model do the task, and give its answer with the evidence."""

    def answer(self, assignment: Assignment) -> Answered:
        task, checker, read_files = assignment.task, assignment.checker, assignment.read_files
        caller = assignment.caller_under(lambda side: self._key(replace(assignment, side=side)))
        checks_key = checker.key_of(task) if checker else ""
        fresh: list[CheckedWork] = []

        def make() -> CheckedWork:
            fresh.append(self._checked_work(replace(assignment, caller=caller)))
            return fresh[0]

        def is_usable(stored: CheckedWork) -> bool:
            if any(each.blames_the_machine for each in stored.answer.actions or ()):
                return False
            return stored.answer.changes_are_whole or stored.settles(checks_key)

        found = caller.whole_answer(assignment.first.model, CheckedWork, make, is_usable)
        if assignment.side is Side.BASELINE and self._shows_the_candidate(assignment, found.answer):
            found = found.model_copy(
                update={"answer": found.answer.with_activity(saw_the_candidate=True)}
            )
        if not checker:
            return Answered(answer=found.answer)
        if not (fresh or found.settles(checks_key)):
            found = checker.check_a_copy(task, found.answer, read_files)
        return found.as_answered()

    def staged(
        self, task: Task, read_files: FileReader, say: Progress = lambda _: None
    ) -> AbstractContextManager[WorkspaceSpec]:
        digests = self._starting_files(task)
        return self.staging.spec_for(task, self.sandbox, digests, read_files, say)

    def _shows_the_candidate(self, assignment: Assignment, answer: Answer) -> bool:
        """A stored answer may have been made beside another candidate, so it cannot say."""
        if not (self.candidates_marks and assignment.task.is_staged):
            return False
        if not self.reads_instruction_files:
            return leaks.has_seen(self.candidates_marks, answer, None)
        with self.staged(assignment.task, assignment.read_files) as spec:
            assert spec.state
            return leaks.has_seen(self.candidates_marks, answer, folders_in(spec.state)[0])

    def setup(self) -> dict[str, object]:
        own = {"sandbox": hashed_form(self.sandbox), "limits": hashed_form(self.limits)}
        return super().setup() | own

    def _checked_work(self, assignment: Assignment) -> CheckedWork:
        task, arm, read_files = assignment.task, self.arms[assignment.side], assignment.read_files
        skill_files = read_files(arm.files)
        folders = dict(zip(arm.skill_names, folder_names(arm.skill_names), strict=True))
        with (
            self.staged(task, read_files) as spec,
            open_workspace(spec, skill_files, folders) as workspace,
        ):
            answer = self.work(assignment, workspace, skill_files)
            if image := _pulled_image(task):
                answer = answer.with_activity(pulled_images=frozenset([image]))
            if assignment.checker:
                return assignment.checker.check(task, answer, workspace, read_files)
        return CheckedWork(answer=answer)

    def _key(self, assignment: Assignment) -> str:
        """The requests show none of these, yet they decide what the tools will return."""
        task = assignment.task
        container = hashed_form(task.machine) if task.machine else {}
        return stable_hash(
            [
                hashed_form(assignment.first),
                self._starting_files(task),
                self.arms[assignment.side].files,
                self.setup(),
                self.toolchain_hash,
                _pulled_image(task),
                {name: each for name, each in container.items() if not name.startswith(_UNFELT)},
                *self.staging.key_of(task, self._starting_files(task)),
                *map(hashed_form, filter(None, [task.user, task.mocks, assignment.simulator])),
                *self.own_key(assignment.side),
            ]
        )

    def own_key(self, side: Side) -> list[object]:
        """Give what else decides an answer of this runner's."""
        return []

    def _starting_files(self, task: Task) -> dict[str, str]:
        return {name: self.suite_files[path] for name, path in task.files.items()}


def _pulled_image(task: Task) -> str:
    """An image's name may come to stand for another. One that we build is named by its content."""
    environment = task.environment
    return image_id(environment.image) if environment and environment.image else ""
