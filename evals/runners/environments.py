"""The images that a run needs are all made ready here, before any of its calls is paid for."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Self

from evals.providers.errors import FatalError, ProviderError
from evals.runners.agent.workspace import fill
from evals.runners.interface import FileReader, RunnerInputs
from evals.sandbox.container import images
from evals.sandbox.container.images import Build, Progress
from evals.sandbox.container.sandbox import check_that_it_starts
from judges.tasks import Environment, Task
from judges.values import Value


class Images(Value):
    """It is stored in its run's plan, so that any worker can build them."""

    # These are the files of the builds, by their digests.
    suite_files: dict[str, str]
    needs_the_usual_one: bool

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self | None:
        """Give None for a run that needs no container."""
        environments = [task.environment for task in inputs.tasks if task.environment]
        if not (environments or inputs.rules.in_containers):
            return None
        paths = {path for each in environments for path in each.files.values()}
        return cls(
            suite_files=inputs.keep_suite_files(paths),
            needs_the_usual_one=inputs.rules.in_containers or inputs.client is not None,
        )

    def prepare(self, tasks: Sequence[Task], read_files: FileReader, say: Progress) -> None:
        if self.needs_the_usual_one:
            _check(images.usual_image(say), "skilleval's own image")
        first_users = {task.environment.reference: task for task in tasks[::-1] if task.environment}
        for number, task in enumerate(reversed(first_users.values()), 1):
            assert task.environment
            manifest = {
                name: self.suite_files[path] for name, path in task.environment.files.items()
            }
            title = f"the image of task {task.id} ({number} of {len(first_users)})"
            write = partial(_write_context, task.environment, manifest, read_files)
            build = Build(task.environment.dockerfile, write) if manifest else None
            _check(images.ensured(task.environment.reference, build, title, say), title)


def _check(image_id: str, title: str) -> None:
    try:
        check_that_it_starts(image_id)
    except ProviderError as error:
        raise FatalError(f"No command starts in {title}, which needs `sh`. {error}") from error


def _write_context(
    environment: Environment, manifest: Mapping[str, str], read_files: FileReader, folder: Path
) -> None:
    fill(folder, read_files(manifest))
    if environment.machine:
        # Its Dockerfile copies the task's skills in, and so gets none.
        (folder / "skills").mkdir(exist_ok=True)
