"""This module reads a suite that is one YAML or JSON file, with the files that it names."""

from collections.abc import Sequence
from dataclasses import dataclass

from evals.formats.bundle import Bundle
from evals.formats.document import Document
from evals.formats.file_source import Source
from evals.formats.findings import Findings, input_error
from evals.formats.first_release import as_first_released
from evals.formats.parsing import is_json, parse_file
from evals.formats.suite_files import SuiteFiles
from evals.formats.suite_formats import EVALS, FILE_FORMATS, TASKS, FileFormat
from evals.formats.text import as_text
from judges.tasks import Task


@dataclass(frozen=True)
class SuiteFile:
    document: Document
    format: FileFormat
    tasks: list[Task]
    # The suite's own file is stored under this name, beside the files that it names.
    main_file: str
    files: dict[str, bytes]


def parse_suite_file(bundle: Bundle, main: str) -> Document:
    findings = Findings(warnings=list(bundle.warnings))
    document = parse_file(main, bundle.files[main], bundle.label(main), findings)
    if bundle.is_of_first_release:
        document.value = as_first_released(document.value, _syntax(bundle, main))
    return document


def read_suite_file(
    bundle: Bundle, main: str, document: Document, sources: Sequence[Source]
) -> SuiteFile:
    """Faults are left in the document's findings."""
    syntax = _syntax(bundle, main)
    file_format = _format_of(document, syntax)
    files = SuiteFiles(sources, takes_lfs_pointers=bundle.is_of_first_release)
    tasks = file_format.read(document, files)
    main_file = f"{file_format.name}.{syntax}"
    stored = {main_file: bundle.files[main], **files.stored}
    return SuiteFile(document, file_format, tasks, main_file, stored)


def _syntax(bundle: Bundle, main: str) -> str:
    return "json" if is_json(main, as_text(bundle.files[main]) or "") else "yaml"


def _format_of(document: Document, syntax: str) -> FileFormat:
    if {"query", "should_trigger"} <= set(document.keys_at((0,))):
        fix = "Give a tasks.yaml or an evals.json"
        raise input_error(document.file, "this is a trigger set, not a suite of tasks", fix)
    # A bare list, or a faulty file, is read as the usual format of its syntax.
    usual = EVALS if syntax == "json" else TASKS
    keys = document.keys_at(())
    return next((each for each in FILE_FORMATS if each.list_key(document) in keys), usual)
