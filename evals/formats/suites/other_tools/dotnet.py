"""Reads the eval.yaml of dotnet/skills, which lists `scenarios`."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator
from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.dialects import add_dotnet_pattern
from evals.formats.suites.other_tools.tool_names import add_tool_use
from evals.formats.suites.other_tools.translation import (
    Reading,
    Translated,
    WrittenTask,
)
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.schema import FileEntry, Files
from evals.formats.syntax.document import Place
from evals.formats.syntax.fields import Count, Entry, Name, Sentences, Words, one_or_more


class _Assertion(Entry):
    type: Literal[
        "output_contains",
        "output_not_contains",
        "output_matches",
        "output_not_matches",
        "file_exists",
        "file_not_exists",
        "file_contains",
        "file_not_contains",
        "exit_success",
    ]
    path: Words | None = None
    value: Words | None = None
    pattern: Words | None = None


class _Setup(Entry):
    copy_test_files: bool = False
    files: Files = []
    commands: Sentences = []


class _Scenario(Entry):
    name: Name
    prompt: Words
    setup: _Setup = _Setup()
    assertions: Annotated[list[_Assertion], BeforeValidator(one_or_more)] = []
    rubric: Sentences = []
    expect_tools: Sentences = []
    reject_tools: Sentences = []
    max_turns: Count | None = None
    expect_activation: bool = True


def read_scenarios(reading: Reading) -> Iterator[WrittenTask]:
    document = reading.parse(reading.main)
    for place, subject in entries(document, "scenarios", "scenario"):
        yield WrittenTask(subject, partial(_translated, reading, Checks(document, place, subject)))


def _translated(reading: Reading, checks: Checks) -> Translated | None:
    if (scenario := checks.read(_Scenario, checks.subject, "timeout", "description")) is None:
        return None
    task = reading.task(checks, scenario.name, scenario.prompt)
    _set_up(reading, task, (*checks.place, "setup"), scenario.setup)
    for index, assertion in enumerate(scenario.assertions):
        _add_assertion(task.checks.under("assertions", index), assertion)
    _add_constraints(task, scenario)
    for sentence in scenario.rubric:
        task.checks.expect(sentence)
    return task


def _set_up(reading: Reading, task: Translated, place: Place, setup: _Setup) -> None:
    if setup.copy_test_files:
        task.asks_for_a_workspace = True
        for path in reading.files.sources[0].inputs_beside(reading.main):
            task.starting.add(place, FileEntry(path=path))
    names = (reading.bundle.name, *reading.skill_names)
    files = [each.model_copy(update={"source": _source(each, names)}) for each in setup.files]
    task.starting.read((*place, "files"), files)
    task.fields["setup"] = setup.commands


def _source(file: FileEntry, folder_names: tuple[str, ...]) -> str | None:
    """A source is relative to the skill, so it climbs out of that and down into the suite."""
    if file.source is None or file.content is not None:
        return None
    steps = posixpath.normpath(tidy_path(file.source)).split("/")
    entered = [index for index, step in enumerate(steps[:-1]) if step in folder_names]
    return "/".join(steps[entered[0] + 1 :]) if steps[0] == ".." and entered else file.source


def _add_assertion(checks: Checks, assertion: _Assertion) -> None:
    kind, path, value = assertion.type, assertion.path, assertion.value
    wanted = "_not_" not in kind
    if kind == "exit_success":
        # Despite its name, it asks only that there is some output.
        checks.at_least(1)
    elif kind.endswith("matches") and assertion.pattern:
        add_dotnet_pattern(checks, assertion.pattern, wanted=wanted)
    elif re.fullmatch("output.*contains", kind) and value:
        checks.phrase(value, wanted=wanted)
    elif kind.endswith("exists") and path:
        checks.file(_in_any_case(path), wanted=wanted)
    elif re.fullmatch("file.*contains", kind) and path and value:
        checks.pattern(literal(value), wanted=wanted, glob=_in_any_case(path))
    else:
        needs = {"matches": "`pattern`", "exists": "`path`"}.get(kind.rpartition("_")[2])
        needs = needs or ("`path` and `value`" if kind.startswith("file") else "`value`")
        checks.error(f"a `{kind}` check is incomplete", f"Give it {needs}")


def _in_any_case(path: str) -> str:
    """.NET's globs ignore letter case, and `*` is their only wildcard."""
    escaped = "*".join(map(glob.escape, tidy_path(path).split("*")))
    return re.sub("[A-Za-z]", lambda letter: f"[{letter[0]}{letter[0].swapcase()}]", escaped)


def _add_constraints(task: Translated, scenario: _Scenario) -> None:
    checks = task.checks
    checks.loads_skill(wanted=scenario.expect_activation)
    for wanted, tools in ((True, scenario.expect_tools), (False, scenario.reject_tools)):
        for tool in tools:
            add_tool_use(task, checks, tool, wanted=wanted)
    if scenario.max_turns is not None:
        checks.at_most(scenario.max_turns, "max_turns")
