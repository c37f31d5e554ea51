"""The formats that a suite can be written in. Each has one reader, onto the one type of task."""

from collections.abc import Callable
from dataclasses import dataclass

from evals.formats.case_files import StartingFiles
from evals.formats.document import Document
from evals.formats.evals_file import read_cases
from evals.formats.tasks_file import read_tasks
from judges.tasks import Task


@dataclass(frozen=True)
class SuiteFormat:
    # A format that is one file is stored under this name, and lists its tasks under this key.
    name: str
    # These apply where the options name none. A task with starting files always gets the agent.
    default_scoring: str
    default_runner: str


@dataclass(frozen=True)
class FileFormat(SuiteFormat):
    """Such a suite is one YAML or JSON file, and the starting files that it names."""

    recognises: Callable[[Document], bool]
    read: Callable[[Document, StartingFiles], list[Task]]


TASKS = FileFormat(
    name="tasks",
    default_scoring="pairwise",
    default_runner="chat",
    recognises=lambda document: "tasks" in document.keys_at(()),
    read=lambda document, _: read_tasks(document),
)
EVALS = FileFormat(
    name="evals",
    default_scoring="graded",
    default_runner="chat",
    recognises=lambda document: "evals" in document.keys_at(()),
    read=read_cases,
)
# The first that recognises a file reads it.
FILE_FORMATS = [TASKS, EVALS]
# This one is a folder for each task, which `task_folders` reads.
CRITERIA = SuiteFormat(name="criteria", default_scoring="graded", default_runner="agent")
