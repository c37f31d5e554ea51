"""Reads the eval.yaml of dotnet/skills, which lists `scenarios`."""

import posixpath
import re
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BeforeValidator
from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.dialects import add_dotnet_pattern
from evals.formats.suites.other_tools.translation import (
    Reading,
    Translated,
    add_tool_use,
    name_other_keys,
)
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.schema import FileEntry, Files
from evals.formats.syntax.document import Place, keys_of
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
    max_tokens: Count | None = None
    expect_activation: bool = True


def read_scenarios(reading: Reading) -> Iterator[Translated]:
    document = reading.parse(reading.main)
    document.check_keys((), ["scenarios"], "the file")
    for place, subject in entries(document, "scenarios", "scenario"):
        if (scenario := document.read(_Scenario, place, subject)) is None:
            continue
        task = reading.task(document, place, scenario.name, scenario.prompt)
        name_other_keys(task.checks, [*keys_of(_Scenario), "timeout", "description"])
        _set_up(reading, task, (*place, "setup"), scenario.setup)
        for index, assertion in enumerate(scenario.assertions):
            _add_assertion(task.checks.at((*place, "assertions", index)), assertion)
        _add_constraints(task.checks, scenario)
        for sentence in scenario.rubric:
            task.checks.expect(sentence)
        yield task


def _set_up(reading: Reading, task: Translated, place: Place, setup: _Setup) -> None:
    name_other_keys(task.checks.at(place), keys_of(_Setup), of="the set-up")
    if setup.copy_test_files:
        task.asks_for_a_workspace = True
        for path in reading.files.sources[0].inputs_beside(reading.main):
            task.starting.add(place, FileEntry(path=path))
    names = (reading.bundle.name, *reading.skill_names)
    files = [each.model_copy(update={"source": _source(each, names)}) for each in setup.files]
    task.starting.read((*place, "files"), files)
    for command in setup.commands:
        task.asks_for_a_workspace = True
        task.checks.cannot_honour(f"the set-up command {quoted(command)}")


def _source(file: FileEntry, folder_names: tuple[str, ...]) -> str | None:
    """A source is relative to the skill, so it climbs out of that and down into the suite."""
    if file.source is None or file.content is not None:
        return None
    steps = posixpath.normpath(tidy_path(file.source)).split("/")
    entered = [index for index, step in enumerate(steps[:-1]) if step in folder_names]
    return "/".join(steps[entered[0] + 1 :]) if steps[0] == ".." and entered else file.source


def _add_assertion(checks: Checks, assertion: _Assertion) -> None:
    kind, path, value = assertion.type, assertion.path, assertion.value
    name_other_keys(checks, keys_of(_Assertion), of=f"a `{kind}` check")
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


def _add_constraints(checks: Checks, scenario: _Scenario) -> None:
    checks.loads_skill(wanted=scenario.expect_activation)
    for tool in scenario.expect_tools:
        add_tool_use(checks, tool, wanted=True)
    for tool in scenario.reject_tools:
        add_tool_use(checks, tool, wanted=False)
    for unit, most in (("turns", scenario.max_turns), ("tokens", scenario.max_tokens)):
        if most is not None:
            checks.cannot_honour(f"the check for at most {most:,} {unit}")
