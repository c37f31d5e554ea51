"""Another tool's suite is rewritten as a tasks.yaml, which is what is run, stored and edited."""

import bisect
import json
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from evals.formats import limits
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, input_error, quoted
from evals.formats.suites.file_source import Source
from evals.formats.suites.formats import SuiteFile, parse_suite_file, read_suite_file
from evals.formats.suites.other_tools.translation import Reading, Translated, WrittenTask
from evals.formats.suites.tasks.writer import tasks_text
from evals.formats.syntax.document import Document

_MAIN = "tasks.yaml"


def as_tasks_file(reading: Reading, written: Iterable[WrittenTask]) -> SuiteFile | None:
    """Give None if there is no task. A fault is reported at its place in the original file."""
    findings = reading.findings
    attempts = (findings.attempt(each.subject, partial(_whole, each)) for each in written)
    tasks = _within_limits(filter(None, attempts))
    while tasks:
        read, document = _rewritten(reading, tasks)
        faults = list(_at_their_origins(document.findings.errors, document, tasks))
        if not faults:
            for _, finding in _at_their_origins(document.findings.warnings, document, tasks):
                findings.warn(finding)
            return read
        for task, fault in faults:
            findings.leave_out(task.checks.subject, [fault])
        tasks = [each for each in tasks if all(each is not task for task, _ in faults)]
    findings.weigh_faults(has_tasks=False)
    findings.settle()
    return None


def _whole(written: WrittenTask) -> Translated | None:
    if task := written.translate():
        task.name_unclaimed_keys()
    return task


def _rewritten(reading: Reading, tasks: list[Translated]) -> tuple[SuiteFile, Document]:
    gaps = {"left_out": list(reading.findings.left_out)} if reading.findings.left_out else {}
    text = tasks_text({**gaps, "tasks": [task.entry() for task in tasks]})
    label, own = reading.bundle.label(), reading.files.sources[0]
    bundle = Bundle({_MAIN: text.encode(), **reading.files.stored}, labels={_MAIN: label})
    document = parse_suite_file(bundle, _MAIN)
    # A repository's path starts at the original file.
    location = own.location and own.location.inner(posixpath.dirname(own.main))
    source = Source(bundle.files, _MAIN, location=location, main_name=own.main_name or _MAIN)
    return read_suite_file(bundle, _MAIN, document, [source]), document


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


def _at_their_origins(
    findings: Iterable[Finding], document: Document, tasks: list[Translated]
) -> Iterator[tuple[Translated, Finding]]:
    starts = [document.line(("tasks", index)) or 0 for index in range(len(tasks))]
    for finding in findings:
        task = tasks[max(bisect.bisect_right(starts, finding.line or 0) - 1, 0)]
        yield task, replace(finding, file=task.origin[0], line=task.origin[1])
