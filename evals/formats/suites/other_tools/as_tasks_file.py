"""Another tool's suite is rewritten as a tasks.yaml, which is what is run, stored and edited."""

import bisect
import json
from collections.abc import Iterable
from dataclasses import replace

from evals.formats import limits
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, input_error, quoted
from evals.formats.suites.file_source import Source
from evals.formats.suites.formats import SuiteFile, parse_suite_file, read_suite_file
from evals.formats.suites.other_tools.translation import Reading, Translated
from evals.formats.suites.tasks.writer import tasks_text
from evals.formats.syntax.document import Document

_MAIN = "tasks.yaml"


def as_tasks_file(reading: Reading, translated: Iterable[Translated]) -> SuiteFile | None:
    """Give None if there is no task. A fault is reported at its place in the original file."""
    tasks = _within_limits(translated)
    reading.findings.settle()
    if not tasks:
        return None
    text = tasks_text({"tasks": [task.entry() for task in tasks]})
    label = reading.bundle.label()
    bundle = Bundle({_MAIN: text.encode(), **reading.files.stored}, labels={_MAIN: label})
    document = parse_suite_file(bundle, _MAIN)
    read = read_suite_file(bundle, _MAIN, document, [Source(bundle.files, _MAIN)])
    for finding in document.findings.warnings:
        reading.findings.warn(_at_origin(finding, document, tasks))
    for finding in document.findings.errors:
        reading.findings.error(_at_origin(finding, document, tasks))
    return read


def _within_limits(translated: Iterable[Translated]) -> list[Translated]:
    """Checks that all tasks share are written out for each, so small files can come to a lot."""
    tasks: list[Translated] = []
    size = 0
    for task in translated:
        tasks.append(task)
        size += len(json.dumps(task.entry(), ensure_ascii=False))
        if size > limits.MAX_REWRITTEN_CHARS or len(tasks) > limits.MAX_TASKS:
            problem = f"the suite is too large from task {quoted(task.id)} on"
            raise input_error(task.origin[0], problem, "Split it", task.origin[1])
    return tasks


def _at_origin(finding: Finding, document: Document, tasks: list[Translated]) -> Finding:
    starts = [document.line(("tasks", index)) or 0 for index in range(len(tasks))]
    file, line = tasks[max(bisect.bisect_right(starts, finding.line or 0) - 1, 0)].origin
    return replace(finding, file=file, line=line)
