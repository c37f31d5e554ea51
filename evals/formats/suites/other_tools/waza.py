"""Reads waza's eval.yaml, and the task files that it lists."""

import posixpath
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import model_validator
from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.findings import Finding, quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.translation import Reading, Translated, WrittenTask
from evals.formats.suites.other_tools.waza_graders import add_behaviour, add_grader
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.schema import FileEntry, Files
from evals.formats.syntax.document import Document, Place
from evals.formats.syntax.fields import Entry, Name, Sentences, Words

# These say how waza runs and reports, which our own options decide.
_FILE_SETTINGS = ("name", "description", "skill", "version", "schemaVersion", "metrics", "executor")
_CONFIG_SETTINGS = (
    *("trials_per_task", "timeout_seconds", "parallel", "workers", "max_workers", "fail_fast"),
    *("executor", "model", "max_attempts", "group_by", "judge_model", "skill_directories"),
)
_ON_TEXT = {
    "must_contain",
    "must_not_contain",
    "regex_match",
    "regex_not_match",
    "min_length",
    "max_length",
}
_TASK_SETTINGS = ("name", "description", "tags", "timeout_seconds", "prompt")


class _Inputs(Entry):
    prompt: Words
    files: Files = []
    follow_up_prompts: Sentences = []
    environment: dict[str, str] = {}


class _Expected(Entry):
    output_contains: Sentences = []
    output_not_contains: Sentences = []
    output_contains_any: Sentences = []
    should_trigger: bool | None = None
    outcomes: list[dict[str, Any]] = []


class _Task(Entry):
    id: Name
    enabled: bool = True
    context_dir: Words = "fixtures"
    inputs: _Inputs
    expected: _Expected | Words = _Expected()

    @model_validator(mode="before")
    @classmethod
    def _with_a_bare_prompt(cls, raw: Any) -> Any:
        is_bare = isinstance(raw, dict) and "prompt" in raw and "inputs" not in raw
        return raw | {"inputs": {"prompt": raw["prompt"]}} if is_bare else raw


def read_waza(reading: Reading) -> Iterator[WrittenTask]:
    spec = reading.parse(reading.main)
    if "tasks_from" in spec.keys_at(()):
        fix = "Write each row as a task file, and list those under `tasks`"
        spec.error(("tasks_from",), "tasks from a CSV file are not read", fix)
        return
    # Every task's file is hidden before any task is given a folder that holds one.
    yield from list(_written_tasks(reading, spec))


def _written_tasks(reading: Reading, spec: Document) -> Iterator[WrittenTask]:
    beside = reading.files.sources[0].beside(reading.main)
    seen: set[str] = set()
    for place, subject in entries(spec, "tasks", "task"):
        if not isinstance(pattern := spec.at(place), str):
            yield WrittenTask(subject, partial(_translated, reading, spec, place))
            continue
        names = glob.globfilter(list(beside), tidy_path(pattern), flags=glob.DOTGLOB | glob.CASE)
        if not names:
            fix = "Correct it, or give the folder that holds the suite and its task files"
            fault = Finding(
                spec.file, spec.line(place), f"no task file matches {quoted(pattern)}", fix
            )
            reading.findings.leave_out(f"what is in {quoted(pattern)}", [fault])
        for name in (each for each in names if each not in seen):
            reading.hide([beside[name]])
            yield WrittenTask(
                f"the task in {name}", partial(_translated, reading, spec, beside[name])
            )
        seen.update(names)


def _translated(reading: Reading, spec: Document, where: Place | str) -> Translated | None:
    document, place = (reading.parse(where), ()) if isinstance(where, str) else (spec, where)
    checks = Checks(document, place, "the task")
    written = checks.read(_Task, "the task", *_TASK_SETTINGS)
    if written is None or not written.enabled:
        return None
    task = reading.task(checks, written.id, written.inputs.prompt)
    task.add_tags(checks.under("tags").written)
    _set_up(reading, task, written)
    _add_expected(task, task.checks.under("expected"), written.expected)
    shared = task.checks.at((), spec)
    for grader in (
        *task.checks.each("graders"),
        *task.checks.each("validators"),
        *shared.each("graders"),
    ):
        add_grader(reading, task, grader)
    # `inputs` only fills templates in, and `baseline` asks for what every run here does.
    shared.pass_over(*_FILE_SETTINGS, "inputs", "baseline", "tasks")
    shared.under("config").pass_over(*_CONFIG_SETTINGS)
    if task.checks.assertions.keys() & _ON_TEXT:
        task.checks.assertions["all_messages"] = True
    return task


def _set_up(reading: Reading, task: Translated, written: _Task) -> None:
    inputs, place = written.inputs, (*task.checks.place, "inputs")
    files = [
        file.model_copy(update={"source": posixpath.join(written.context_dir, file.path)})
        if file.content is None
        else file
        for file in inputs.files
    ]
    task.starting.read((*place, "files"), files)
    # waza never shows the model `context`, the rest of which only labels the task.
    task.checks.under("inputs").pass_over("context")
    context = task.checks.under("inputs", "context")
    if isinstance(context.written, dict) and isinstance(
        name := context.written.get("fixture"), str
    ):
        found = reading.files.sources[0].find(posixpath.normpath(tidy_path(name)))
        is_a_file = list(found) == [posixpath.normpath(tidy_path(name))]
        task.starting.add(
            context.place,
            FileEntry(path=posixpath.basename(name) if is_a_file else ".", source=name),
        )
    replies = inputs.follow_up_prompts
    task.fields |= {"env": inputs.environment, "user": replies and {"replies": replies}}


def _add_expected(task: Translated, checks: Checks, expected: _Expected | str) -> None:
    if isinstance(expected, str):
        checks.expect(expected)
        return
    # waza loads this key, and never checks it.
    checks.pass_over("tool_calls")
    add_behaviour(task, checks.under("behavior"))
    for phrase in expected.output_contains:
        checks.phrase(phrase, wanted=True)
    for phrase in expected.output_not_contains:
        checks.phrase(phrase, wanted=False)
    if alternatives := "|".join(map(literal, expected.output_contains_any)):
        checks.pattern(f"(?i){alternatives}", wanted=True)
    if expected.should_trigger is not None:
        checks.loads_skill(wanted=expected.should_trigger)
    for outcome in expected.outcomes:
        if outcome == {"type": "task_completed"}:
            checks.at_least(1)
        else:
            checks.cannot_honour(f"the outcome {quoted(str(outcome.get('type')))}")
