"""The table of suite formats. Each has one reader, onto the one type of task."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from evals.formats.files.bundle import Bundle
from evals.formats.files.text import as_text
from evals.formats.findings import Findings, input_error
from evals.formats.suites.file_source import Source
from evals.formats.suites.graded.evals_file import list_key_of, read_cases
from evals.formats.suites.graded.task_folders import (
    TaskFolders,
    has_task_folders,
    read_task_folders,
)
from evals.formats.suites.harbor.places import are_tasks
from evals.formats.suites.harbor.tasks import read_harbor_tasks
from evals.formats.suites.other_tools.dotnet import read_scenarios
from evals.formats.suites.other_tools.plugin_cases import read_plugin_cases
from evals.formats.suites.other_tools.translation import Reading, WrittenTask
from evals.formats.suites.other_tools.vally import read_vally
from evals.formats.suites.other_tools.waza import read_waza
from evals.formats.suites.pins import PINS_FILE, Pins
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.suites.tasks.reader import read_tasks
from evals.formats.syntax.document import Document
from evals.formats.syntax.parsing import is_json, parse_file
from judges.tasks import Task


@dataclass(frozen=True, kw_only=True)
class SuiteFormat:
    # A stored suite knows its format by this name.
    name: str = field(kw_only=False)
    # These apply where the options name none. A task that needs a workspace always gets the agent.
    default_scoring: str = "pairwise"
    default_runner: str = "chat"
    # Where this is false, a run has a judge only if its options name one.
    has_a_judge: bool = True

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


@dataclass(frozen=True)
class FolderFormat(SuiteFormat):
    """Such a suite has a folder for each task."""

    recognises: Callable[[Collection[str]], bool]
    read: Callable[[Bundle, Findings], TaskFolders]


@dataclass(frozen=True)
class TranslatedFormat(SuiteFormat):
    """Such a suite is another tool's. It is rewritten as a tasks.yaml, and stored as that."""

    read: Callable[[Reading], Iterable[WrittenTask]]


# Of the file formats and of the folder formats, the first that recognises a suite reads it.
_TABLE = (
    TASKS := FileFormat("tasks", lambda _: "tasks", read_tasks),
    EVALS := FileFormat("evals", list_key_of, read_cases, default_scoring="graded"),
    FolderFormat("harbor", are_tasks, read_harbor_tasks, default_runner="agent", has_a_judge=False),
    CRITERIA := FolderFormat(
        "criteria",
        has_task_folders,
        read_task_folders,
        default_scoring="graded",
        default_runner="agent",
    ),
    TranslatedFormat("dotnet", read_scenarios),
    TranslatedFormat("vally", read_vally),
    TranslatedFormat("waza", read_waza),
    PLUGIN := TranslatedFormat("plugin", read_plugin_cases),
)
FORMATS = {each.name: each for each in _TABLE}
FILE_FORMATS = [each for each in _TABLE if isinstance(each, FileFormat)]
TRANSLATED_FORMATS = {each.name: each for each in _TABLE if isinstance(each, TranslatedFormat)}


def folder_format_of(paths: Collection[str]) -> FolderFormat | None:
    folder_formats = (each for each in _TABLE if isinstance(each, FolderFormat))
    return next((each for each in folder_formats if each.recognises(paths)), None)


@dataclass(frozen=True)
class SuiteFile:
    format: FileFormat
    tasks: list[Task]
    # The suite's own file is stored under this name, beside the files that it names.
    main_file: str
    files: dict[str, bytes]


def parse_suite_file(bundle: Bundle, main: str) -> Document:
    findings = Findings(warnings=list(bundle.warnings))
    return parse_file(main, bundle.files[main], bundle.label(main), findings)


def read_suite_file(
    bundle: Bundle, main: str, document: Document, sources: Sequence[Source]
) -> SuiteFile:
    """Faults are left in the document's findings."""
    syntax = "json" if is_json(main, as_text(bundle.files[main]) or "") else "yaml"
    file_format = _file_format_of(document, syntax)
    files = SuiteFiles(sources)
    tasks = file_format.read(document, files)
    main_file = f"{file_format.name}.{syntax}"
    if files.pins != Pins():
        files.stored[PINS_FILE] = files.pins.model_dump_json(exclude_defaults=True).encode()
    return SuiteFile(file_format, tasks, main_file, {main_file: bundle.files[main], **files.stored})


def _file_format_of(document: Document, syntax: str) -> FileFormat:
    if {"query", "should_trigger"} <= set(document.keys_at((0,))):
        fix = "Give a tasks.yaml or an evals.json"
        raise input_error(document.file, "this is a trigger set, not a suite of tasks", fix)
    # A bare list, or a faulty file, is read as the usual format of its syntax.
    usual = EVALS if syntax == "json" else TASKS
    keys = document.keys_at(())
    return next((each for each in FILE_FORMATS if each.list_key(document) in keys), usual)
