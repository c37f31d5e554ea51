"""The images that a run needs are all made ready before any of its calls is paid for."""

from functools import cache, partial
from pathlib import Path

from evals.providers.errors import FatalError, ProviderError
from evals.runners.caller import FileReader
from evals.workspace.container import images
from evals.workspace.container.engine import PATIENCE_SECONDS
from evals.workspace.container.images import Build, Progress
from evals.workspace.folders import fill
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.tasks import Environment, Task
from judges.values import Value


class Images(Value):
    """It is stored in its run's plan, so that any worker can build them."""

    # These are the files of the builds, by their digests.
    suite_files: dict[str, str]
    needs_the_default_image: bool

    def prepare(self, task: Task, read_files: FileReader, say: Progress) -> None:
        prepare_image(
            task,
            lambda paths: read_files({name: self.suite_files[at] for name, at in paths.items()}),
            say,
        )


def prepare_default_image(say: Progress) -> None:
    _require_a_start(images.default_image(say), "skilleval's own image")


def prepare_image(task: Task, read_suite_files: FileReader, say: Progress) -> None:
    if environment := task.environment:
        title = f"the image of task {task.id}"
        write = partial(_write_context, environment, read_suite_files)
        build = Build(environment.dockerfile, write) if environment.files else None
        _require_a_start(images.ensured(environment.reference, build, title, say), title)


@cache
def _require_a_start(image_id: str, title: str) -> None:
    try:
        with open_workspace(WorkspaceSpec(Sandbox(image=image_id))) as workspace:
            workspace.run(["true"], PATIENCE_SECONDS)
    except ProviderError as error:
        raise FatalError(f"No command starts in {title}, which needs `sh`. {error}") from error


def _write_context(environment: Environment, read_suite_files: FileReader, folder: Path) -> None:
    fill(folder, read_suite_files(environment.files))
    if environment.machine:
        # Harbor's Dockerfiles copy this folder in. It is left empty, so the baseline has no skill.
        (folder / "skills").mkdir(exist_ok=True)
