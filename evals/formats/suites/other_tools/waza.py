"""Reads waza's eval.yaml, and the task files that it lists."""

import posixpath
from collections.abc import Iterator
from typing import Any

from pydantic import model_validator
from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.translation import Reading, Translated, name_other_keys
from evals.formats.suites.other_tools.waza_graders import add_behaviour, add_graders
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.schema import Files
from evals.formats.syntax.document import Document, Place, keys_of
from evals.formats.syntax.fields import Entry, Name, Sentences, Words

# These say how waza runs and reports, which our own options decide.
_FILE_SETTINGS = ("name", "description", "skill", "version", "schemaVersion", "config", "metrics")
_FILE_KEYS = (*_FILE_SETTINGS, "executor", "baseline", "inputs", "graders", "tasks")
_TASK_SETTINGS = ("name", "description", "tags", "timeout_seconds")
_SET_UP_IN_CONFIG = ("mcp_servers", "required_skills", "instruction_files")


class _Inputs(Entry):
    prompt: Words
    files: Files = []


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


def read_waza(reading: Reading) -> Iterator[Translated]:
    spec = reading.parse(reading.main)
    if "tasks_from" in spec.keys_at(()):
        fix = "Write each row as a task file, and list those under `tasks`"
        spec.error(("tasks_from",), "tasks from a CSV file are not read", fix)
        return
    for document, place in list(_written_tasks(reading, spec)):
        written = document.read(_Task, place, "the task")
        if written is None or not written.enabled:
            continue
        task = reading.task(document, place, written.id, written.inputs.prompt)
        known = (*keys_of(_Task), *_TASK_SETTINGS, "prompt", "graders", "validators")
        name_other_keys(task.checks, known)
        _set_up(task, place, written)
        _add_expected(task.checks.at((*place, "expected")), written.expected)
        for key in ("graders", "validators"):
            add_graders(reading, task.checks.at((*place, key)))
        _add_what_all_tasks_share(reading, task.checks.at((), spec))
        yield task


def _written_tasks(reading: Reading, spec: Document) -> Iterator[tuple[Document, Place]]:
    beside = reading.files.sources[0].beside(reading.main)
    seen: set[str] = set()
    for place, _ in entries(spec, "tasks", "task"):
        if not isinstance(pattern := spec.at(place), str):
            yield spec, place
            continue
        names = glob.globfilter(list(beside), tidy_path(pattern), flags=glob.DOTGLOB | glob.CASE)
        if not names:
            fix = "Correct it, or give the folder that holds the suite and its task files"
            spec.error(place, f"no task file matches {quoted(pattern)}", fix)
        paths = [beside[name] for name in names if name not in seen]
        seen.update(names)
        reading.hide(paths)
        yield from ((reading.parse(path), ()) for path in paths)


def _set_up(task: Translated, place: Place, written: _Task) -> None:
    # waza never shows the model `context`, which only labels the task.
    name_other_keys(
        task.checks.at((*place, "inputs")), [*keys_of(_Inputs), "context"], "the inputs"
    )
    files = [
        file.model_copy(update={"source": posixpath.join(written.context_dir, file.path)})
        if file.content is None
        else file
        for file in written.inputs.files
    ]
    task.starting.read((*place, "inputs", "files"), files)


def _add_expected(checks: Checks, expected: _Expected | str) -> None:
    if isinstance(expected, str):
        checks.expect(expected)
        return
    name_other_keys(checks, [*keys_of(_Expected), "behavior"], of="`expected`")
    add_behaviour(checks.at((*checks.place, "behavior")))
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


def _add_what_all_tasks_share(reading: Reading, checks: Checks) -> None:
    name_other_keys(checks, _FILE_KEYS, of="the suite")
    for key in _SET_UP_IN_CONFIG:
        if checks.document.at(("config", key)):
            checks.cannot_honour(f"`{key}` of the suite")
    add_graders(reading, checks.at(("graders",)))
