"""A workplace is all that one arm starts one task with, whichever runner then answers it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from evals.documents import hashed_form, stable_hash
from evals.runners.agent.workspace import Workspace, new_workspace
from evals.runners.answers import Answer
from evals.runners.interface import FileReader
from evals.runners.machines.workspace import new_machine
from evals.sandbox.container.images import image_id
from judges.tasks import Task


@dataclass(frozen=True)
class Workplace:
    task: Task
    # Files are known by their digests.
    suite_files: Mapping[str, str]
    skill_files: Mapping[str, str]
    skill_names: tuple[str, ...]

    @property
    def starting_files(self) -> dict[str, str]:
        return {name: self.suite_files[path] for name, path in self.task.files.items()}

    @property
    def test_files(self) -> dict[str, str]:
        """A machine's tests run while it lasts, and so are part of its answer."""
        tests = self.task.verify.files if self.task.verify and self.task.machine else {}
        return {name: self.suite_files[path] for name, path in tests.items()}

    @property
    def pulled_image(self) -> str:
        """An image's name may come to stand for another. One that we build is named by content."""
        environment = self.task.environment
        return image_id(environment.image) if environment and environment.image else ""

    @property
    def environment_key(self) -> str:
        """This stands for what shapes the answer in a task's environment, beyond its rules."""
        settings = hashed_form(self.task.machine) if self.task.machine else {}
        own = {name: each for name, each in settings.items() if not name.startswith("tests_")}
        return self.pulled_image + (stable_hash(own) if self.task.machine else "")

    @property
    def tests_key(self) -> str:
        machine, tests = self.task.machine, self.task.verify
        if not (machine and tests):
            return ""
        return stable_hash([hashed_form(machine), hashed_form(tests), self.test_files])

    def signed(self, answer: Answer) -> Answer:
        image = self.pulled_image
        return answer.having(pulled_images=frozenset([image])) if image else answer

    def open(self, read_files: FileReader) -> AbstractContextManager[Workspace]:
        skill_files = read_files(self.skill_files)
        if self.task.machine:
            tests = read_files(self.test_files)
            return new_machine(self.task, skill_files, self.skill_names, tests)
        return new_workspace(read_files(self.starting_files), skill_files)


def paths_for_a_runner(task: Task) -> set[str]:
    """Give the suite's files that `Workplace` needs for this task."""
    tests = task.verify.files.values() if task.verify and task.machine else ()
    return {*task.files.values(), *tests}
