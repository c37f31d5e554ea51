"""Reads a tasks.yaml as tasks."""

import posixpath
import re

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.suites.environments import built_from
from evals.formats.suites.expectations import weighted_rubric
from evals.formats.suites.file_lists import FileList
from evals.formats.suites.pattern_checks import check_glob, check_written_assertions
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.counterparts import (
    COUNTERPART_KEYS,
    CounterpartsReader,
    check_size_of_mocks,
)
from evals.formats.suites.tasks.schema import (
    AssertionsEntry,
    EnvironmentEntry,
    ExpectationEntry,
    FileEntry,
    FilePatternEntry,
    SolutionEntry,
    TaskEntry,
    TurnEntry,
    VerifyEntry,
)
from evals.formats.suites.tasks.starting import STARTING_KEYS, read_start
from evals.formats.syntax.document import UNREVIEWED, Document, Place, closest, keys_of
from evals.formats.syntax.fields import Entry, Sentences
from judges.tasks import Assertions, Environment, HiddenTests, Solution, Task, Turn

ASSERTION_KEYS = keys_of(AssertionsEntry)
_TASK_KEYS = keys_of(TaskEntry)
_PATTERN_KEYS = keys_of(FilePatternEntry)
_KEYS_OF_CHECKS = {
    "verify": keys_of(VerifyEntry),
    "solution": keys_of(SolutionEntry),
    "expectations": keys_of(ExpectationEntry),
}
# These are our keys for checks, and the ones that other tools use.
_CHECK_KEYS = (*ASSERTION_KEYS, "assert", "checks", "contains", "not_contains", "regex", "expect")
_MISPLACED_IN_TASK = dict.fromkeys(
    _CHECK_KEYS, f"Put checks under the task's `assertions`, as {', '.join(ASSERTION_KEYS)}"
)
_MISPLACED_ELSEWHERE = _MISPLACED_IN_TASK | dict.fromkeys(
    (
        "assertions",
        "context",
        "skillTarget",
        "files",
        "expectations",
        "verify",
        "solution",
        "network",
    ),
    "Put it on each task that needs it",
)
_ENVIRONMENT_EXAMPLES = "Write {image: python:3.12} or {dockerfile: env/Dockerfile}"


class _Gaps(Entry):
    left_out: Sentences = []


def read_tasks(document: Document, files: SuiteFiles) -> list[Task]:
    document.check_for_draft_mark()
    # Top-level keys that start with `x-` are a home for YAML anchors.
    anchor_keys = [key for key in document.keys_at(()) if key.startswith("x-")]
    known = ["tasks", "environment", *STARTING_KEYS, *COUNTERPART_KEYS, "left_out", UNREVIEWED]
    known += anchor_keys[:14]
    document.check_keys((), known, "the file", vital=["mocks"], misplaced=_MISPLACED_ELSEWHERE)
    if "left_out" in document.keys_at(()) and (gaps := document.read(_Gaps, (), "the file")):
        document.findings.left_out.update(dict.fromkeys(gaps.left_out, ()))
    valid = [
        (place, subject, entry)
        for place, subject in entries(document, "tasks", "task")
        if (entry := _entry(document, place, subject))
    ]
    # Every task's hidden tests are known before any task is given a folder that holds them.
    tests = [
        _hidden_tests(FileList(document, subject, files, is_hidden=True), place, entry.verify)
        for place, subject, entry in valid
    ]
    solutions = [
        _solution(FileList(document, subject, files, is_hidden=True), place, entry)
        for place, subject, entry in valid
    ]
    usual = read_environment(document, (), "the suite", files)
    usual_start = read_start(document, (), "the suite", files)
    usual_counterparts = CounterpartsReader(document, files, "the suite").read(())
    tasks = []
    for (place, subject, entry), verify, solution in zip(valid, tests, solutions, strict=True):
        task = _task(FileList(document, subject, files, folders={}), place, entry, verify)
        task = task.model_copy(update=usual_start)
        start = read_start(document, place, subject, files) | {"env": task.env | entry.env}
        environment = read_environment(document, place, subject, files) or usual
        counterparts = CounterpartsReader(document, files, subject).read(place, usual_counterparts)
        own = {"environment": environment, "solution": solution, **counterparts._asdict()}
        tasks.append(task.model_copy(update=start | own))
    check_size_of_mocks(document, tasks)
    return tasks


def _entry(document: Document, place: Place, subject: str) -> TaskEntry | None:
    document.check_keys(place, _TASK_KEYS, subject, vital=_TASK_KEYS, misplaced=_MISPLACED_IN_TASK)
    _check_assertions(document, (*place, "assertions"), subject)
    check_written_assertions(document, (*place, "assertions"), subject)
    for key, known in _KEYS_OF_CHECKS.items():
        document.refuse_other_keys((*place, key), known, f"a check of {subject}")
    if "verify" in document.keys_at(place) and document.at((*place, "verify")) is None:
        fix = "Give it a command, or remove it"
        document.error((*place, "verify"), f"in {subject}, `verify` is empty", fix)
    return document.read(TaskEntry, place, subject)


def _hidden_tests(files: FileList, task: Place, entry: VerifyEntry | None) -> HiddenTests | None:
    if entry is None:
        return None
    for glob in entry.keep:
        check_glob(files.document, (*task, "verify", "keep"), files.subject, glob)
    return HiddenTests(
        command=entry.command,
        files=files.read((*task, "verify", "files"), entry.files),
        seconds=entry.timeout,
        keep=tuple(entry.keep),
    )


def _solution(files: FileList, task: Place, entry: TaskEntry) -> Solution | None:
    if entry.solution is None:
        return None
    if entry.verify is None:
        problem = f"{files.subject} has a solution, and no tests for it to pass"
        files.document.error((*task, "solution"), problem, "Add `verify`, or remove it")
    given = files.read((*task, "solution", "files"), entry.solution.files)
    return Solution(command=entry.solution.command, files=given)


def _task(files: FileList, place: Place, entry: TaskEntry, verify: HiddenTests | None) -> Task:
    document, subject = files.document, files.subject
    assertions = Assertions(**entry.assertions.model_dump()) if entry.assertions else Assertions()
    _check_can_pass(document, (*place, "assertions"), subject, assertions)
    starting = files.read((*place, "files"), entry.files or ())
    # A repository may well hold the files that the command names.
    has_more = files.folders or entry.repository or "repository" in document.keys_at(())
    if verify and not has_more:
        _check_command(files, (*place, "verify"), verify)
    if entry.not_honoured:
        problem = f"{subject} runs without {'; '.join(entry.not_honoured)}"
        document.warn(place, problem, "Reports name that as a blind spot")
    return Task(
        id=entry.id,
        turns=_turns(document, place, subject, entry),
        context=entry.context,
        skill_target=entry.skill_target,
        tags=tuple(entry.tags),
        assertions=assertions,
        rubric=weighted_rubric({each.text.strip(): each.weight for each in entry.expectations}),
        files=starting,
        folders=files.folders or {},
        network=entry.network,
        asks_for_a_workspace=entry.files is not None and not starting,
        verify=verify,
        not_honoured=tuple(entry.not_honoured),
    )


def _check_command(starting: FileList, place: Place, verify: HiddenTests) -> None:
    """A test that the command names and `files` forgets would fail both arms, at full price."""
    beside = starting.suite.sources[0]
    for word in re.findall(r"[\w./-]+\.\w+", verify.command):
        path = posixpath.normpath(word)
        is_there = path in verify.files or path in starting.files
        elsewhere = next((each for each in verify.files if each.endswith(f"/{path}")), None)
        if not is_there and path in beside.find(path):
            problem = (
                f"the tests of {starting.subject} use {quoted(word)}, which they are not given"
            )
            fix = "List it under `verify.files`"
            if elsewhere:
                fix = f"A file keeps its path, so write {quoted(elsewhere)} in the command"
            starting.document.warn(place, problem, fix)


def _turns(document: Document, place: Place, subject: str, entry: TaskEntry) -> tuple[Turn, ...]:
    if entry.prompt and entry.turns:
        fix = "Make the prompt the last of the turns"
        document.error(place, f"{subject} has both `prompt` and `turns`", fix)
    if entry.prompt:
        return (Turn(role="user", content=entry.prompt),)
    if not entry.turns:
        document.error(place, f"{subject} has no `prompt`", "Add a `prompt`, or `turns`")
        return ()
    for index in range(len(entry.turns)):
        document.check_keys(
            (*place, "turns", index),
            keys_of(TurnEntry),
            f"a turn of {subject}",
            misplaced=_MISPLACED_ELSEWHERE,
        )
    if entry.turns[-1].role != "user":
        problem = f"{subject} ends with the assistant's turn, so there is nothing to answer"
        last = (*place, "turns", len(entry.turns) - 1)
        document.error(last, problem, "End it with a `user` turn")
    return tuple(Turn(role=turn.role, content=turn.content) for turn in entry.turns)


def _check_assertions(document: Document, place: Place, subject: str) -> None:
    for key in document.keys_at(place):
        if key not in ASSERTION_KEYS:
            meant = closest(key[:80], ASSERTION_KEYS)
            fix = f"Did you mean `{meant}`?" if meant else f"Use {', '.join(ASSERTION_KEYS)}"
            document.error((*place, key), f"{subject} has the unknown assertion {quoted(key)}", fix)
        elif document.at((*place, key)) is None:
            fix = "Give it a value (in quotes if it starts with `#`), or remove it"
            document.error((*place, key), f"in {subject}, `{key}` is empty", fix)
        elif key in ("file_contains", "file_not_contains"):
            document.refuse_other_keys((*place, key), _PATTERN_KEYS, f"a check of {subject}")


def _check_can_pass(document: Document, place: Place, subject: str, checks: Assertions) -> None:
    if checks.max_length is not None and (checks.min_length or 0) > checks.max_length:
        problem = f"in {subject}, `min_length` is above `max_length`, so no answer can pass"
        document.error(place, problem, "Swap or correct them")
    contradictions = (
        set(checks.regex_match) & set(checks.regex_not_match)
        | set(checks.file_exists) & set(checks.file_absent)
        | set(checks.ran) & set(checks.did_not_run)
        | set(checks.called) & set(checks.did_not_call)
    )
    for both in sorted(contradictions):
        problem = f"{subject} both requires and forbids {quoted(both)}, so no answer can pass"
        document.error(place, problem, "Remove one of them")
    forbidden = {phrase.casefold() for phrase in checks.must_not_contain}
    for phrase in checks.must_contain:
        if phrase.casefold() in forbidden:
            problem = f"{subject} both requires and forbids {quoted(phrase)}, so no answer can pass"
            document.error(place, problem, "Remove one of them; letter case is ignored")


def read_environment(
    document: Document, parent: Place, subject: str, files: SuiteFiles
) -> Environment | None:
    if "environment" not in document.keys_at(parent):
        return None
    place, keys = (*parent, "environment"), keys_of(EnvironmentEntry)
    given = document.keys_at(place)
    if len(given) != 1 or given[0] not in keys or not document.at((*place, given[0])):
        problem = f"the environment of {subject} must have either `image` or `dockerfile`"
        document.error(place, problem, _ENVIRONMENT_EXAMPLES)
        return None
    if (entry := document.read(EnvironmentEntry, place, subject)) is None:
        return None
    if entry.image:
        return Environment(image=entry.image)
    return _built(FileList(document, subject, files), place, tidy_path(entry.dockerfile or ""))


def _built(context: FileList, place: Place, path: str) -> Environment | None:
    """The context is taken as starting files are, so it can hold neither skill nor tests."""
    folder, name = posixpath.split(path)
    errors = len(context.document.findings.errors)
    context.add(place, FileEntry(path=".", source=folder) if folder else FileEntry(path=name))
    if name in context.files:
        contents = {each: context.suite.stored[kept] for each, kept in context.files.items()}
        return built_from(name, context.files, contents)
    if len(context.document.findings.errors) == errors:
        problem = f"{context.subject} names {quoted(path)}, which was not found"
        context.document.error(place, problem, "Give the path of the Dockerfile itself")
    return None
