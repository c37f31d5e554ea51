"""The formats that a suite can be written in. Each has one reader, onto the one type of task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from evals.formats.document import Document
from evals.formats.evals_file import list_key_of, read_cases
from evals.formats.suite_files import SuiteFiles
from evals.formats.tasks_file import read_tasks
from judges.tasks import Task


@dataclass(frozen=True)
class SuiteFormat:
    name: str
    # These apply where the options name none. A task that needs a workspace always gets the agent.
    default_scoring: str
    default_runner: str
    # Without one, a run has a judge only if it names one.
    has_a_judge: bool = field(default=True, kw_only=True)

    def suited_to(self, tasks: Sequence[Task]) -> "SuiteFormat":
        """A task with no rubric has nothing to be graded on, so its suite is judged pairwise."""
        can_be_graded = all(task.rubric for task in tasks)
        return self if can_be_graded else replace(self, default_scoring="pairwise")


@dataclass(frozen=True)
class FileFormat(SuiteFormat):
    """Such a suite is one YAML or JSON file, and the starting files that it names."""

    # A file is in this format if it has the key under which the format lists its tasks.
    list_key: Callable[[Document], str]
    read: Callable[[Document, SuiteFiles], list[Task]]


TASKS = FileFormat(
    name="tasks",
    default_scoring="pairwise",
    default_runner="chat",
    list_key=lambda _: "tasks",
    read=read_tasks,
)
EVALS = FileFormat(
    name="evals",
    default_scoring="graded",
    default_runner="chat",
    list_key=list_key_of,
    read=read_cases,
)
# The first that recognises a file reads it.
FILE_FORMATS = [TASKS, EVALS]
# This one is a folder for each task, which `task_folders` reads.
CRITERIA = SuiteFormat(name="criteria", default_scoring="graded", default_runner="agent")
# So is this one, which `harbor.tasks` reads. Its tests' reward is the score.
HARBOR = SuiteFormat("harbor", "pairwise", default_runner="agent", has_a_judge=False)
