"""A task's image is made ready, and tried, before any answer to it is paid for."""

from dataclasses import dataclass, field

from evals.evidence.checking.reward import RefusedHostsError, run_tests_for_a_reward
from evals.providers.errors import FatalError, ProviderError
from evals.runners.caller import FileReader
from evals.runners.checker import WorkChecker
from evals.runners.images import Images
from evals.runners.staging import remembering_failure
from evals.workspace.container.engine import PATIENCE_SECONDS, the_engine
from evals.workspace.container.images import Progress
from evals.workspace.container.persistent import PersistentContainer
from evals.workspace.network.hosts import how_to_allow, not_allowed
from evals.workspace.opening import open_workspace
from evals.workspace.starting.recipe import SetupError
from judges.tasks import Task


class UnreadyError(SetupError):
    """This task cannot be run in its image. The others may be."""


@dataclass
class Readiness:
    images: Images | None
    checker: WorkChecker | None
    _ready: set[str] = field(default_factory=set)

    def require(self, task: Task, read_files: FileReader, say: Progress) -> None:
        if not (self.images and task.environment) or task.id in self._ready:
            return
        # Without an engine no task could run, so that stays fatal.
        the_engine()
        with remembering_failure(task.environment.reference):
            try:
                self.images.prepare(task, read_files, say)
            except FatalError as error:
                raise UnreadyError(f"its image is not ready. {error}") from error
        if task.machine and self.checker:
            with remembering_failure(self.checker.key_of(task)):
                _try_out(task, self.checker, read_files, say)
        self._ready.add(task.id)


def _try_out(task: Task, checker: WorkChecker, read_files: FileReader, say: Progress) -> None:
    """A download that is refused may do no harm, where the image has the tools already."""
    assert task.machine and task.verify
    lacking = not_allowed(task.machine.tests_wanted_hosts, checker.staging.allowed_hosts)
    try:
        with checker.staged(task, read_files) as spec, open_workspace(spec) as workspace:
            assert isinstance(workspace, PersistentContainer)
            workspace.run(["true"], PATIENCE_SECONDS)
            if lacking:
                say(f"Trying the tests of task {task.id} without {', '.join(lacking)}.")
                run_tests_for_a_reward(task.verify, workspace, checker.tests_of(task, read_files))
    except RefusedHostsError as error:
        hosts = sorted({*lacking, *error.hosts})
        raise UnreadyError(f"its tests need {', '.join(hosts)}. {how_to_allow(hosts)}") from error
    except ProviderError as error:
        raise UnreadyError(f"its container cannot be used: {error}") from error
