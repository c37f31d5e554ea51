"""Reads an evals.json as tasks that are graded on their expectations."""

from collections.abc import Collection
from functools import partial
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.expectations import rubric_of_output, weighted_rubric
from evals.formats.suites.file_lists import FileList
from evals.formats.suites.graded.case_checks import add_check
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.suites.task_list import entries
from evals.formats.suites.tasks.reader import ASSERTION_KEYS
from evals.formats.suites.tasks.schema import Files
from evals.formats.syntax.document import Document, keys_of
from evals.formats.syntax.fields import Entry, Name, Words, listed
from judges.tasks import Assertions, HiddenTests, Rubric, Task, Turn
from judges.values import Text

_CHECK_KEYS = ("assertions", "expectations", "expected_behavior")
_MISPLACED_IN_CASE = dict.fromkeys(
    ASSERTION_KEYS, "Write the check as a sentence under `assertions`, or use a tasks.yaml"
)
_MISPLACED_IN_FILE = _MISPLACED_IN_CASE | dict.fromkeys(_CHECK_KEYS, "Put it on each case")


def _lines(raw: Any) -> Any:
    is_lines = isinstance(raw, list) and all(isinstance(line, str) for line in raw)
    return "\n".join(raw) if is_lines else raw


Items = Annotated[list[Any], BeforeValidator(listed)]


class Case(Entry):
    id: Name | None = None
    prompt: Words = Field(validation_alias=AliasChoices("prompt", "question"))
    expected_output: Annotated[Text, BeforeValidator(_lines)] = Field(
        "", validation_alias=AliasChoices("expected_output", "ground_truth")
    )
    files: Files = []
    assertions: Items = []
    expectations: Items = []
    # These, with `question` and `ground_truth`, are NVIDIA's dialect.
    expected_behavior: Items = []
    expected_skill: Text = ""
    expected_script: Text = ""
    should_trigger: bool | None = None


_CASE_KEYS = (*keys_of(Case), "name", "question", "ground_truth")


def list_key_of(document: Document) -> str:
    keys = document.keys_at(())
    return "cases" if "cases" in keys and "evals" not in keys else "evals"


def read_cases(document: Document, suite: SuiteFiles) -> list[Task]:
    key = list_key_of(document)
    known = ("skill_name", "description", key)
    document.check_keys((), known, "the file", misplaced=_MISPLACED_IN_FILE)
    tasks: dict[str, Task] = {}
    for number, (place, subject) in enumerate(entries(document, key, "case"), start=1):
        read = partial(_task, Checks(document, place, subject), suite, number, tasks)
        if task := document.findings.attempt(subject, read):
            tasks[task.id] = task
    return list(tasks.values())


def _task(checks: Checks, suite: SuiteFiles, number: int, taken: Collection[str]) -> Task | None:
    document, place, subject = checks.document, checks.place, checks.subject
    # Only known keys are ever read: others, such as `trap`, often give the answer away.
    document.check_keys(
        place, _CASE_KEYS, subject, vital=_CHECK_KEYS[:2], misplaced=_MISPLACED_IN_CASE
    )
    if (case := document.read(Case, place, subject)) is None:
        return None
    if (task_id := case.id or f"case-{number}") in taken:
        document.error(place, f"the id `{task_id}` is also another case's", "Give each its own")
    _add_checks(checks, case, {path for each in suite.sources for path in each.skill_files})
    starting = FileList(document, subject, suite, is_lenient=True)
    return Task(
        id=task_id,
        turns=(Turn(role="user", content=case.prompt),),
        assertions=Assertions(**checks.assertions),
        rubric=_rubric(checks, case.expected_output.strip()),
        files=starting.read((*place, "files"), case.files),
        verify=HiddenTests(command=checks.test_command) if checks.test_commands else None,
        not_honoured=tuple(checks.not_honoured),
    )


def _add_checks(checks: Checks, case: Case, skill_files: Collection[str]) -> None:
    document, place = checks.document, checks.place
    for key in _CHECK_KEYS:
        for index, item in enumerate(getattr(case, key)):
            add_check(checks.at((*place, key, index)), item, skill_files)
    if case.should_trigger is not None:
        checks.loads_skill(wanted=case.should_trigger)
    elif "expected_skill" in document.keys_at(place):
        own_name = document.at(("skill_name",)) or case.expected_skill
        checks.loads_skill(wanted=bool(case.expected_skill) and case.expected_skill == own_name)
    if script := case.expected_script.strip():
        checks.command(literal(script), wanted=True)


def _rubric(checks: Checks, expected: str) -> Rubric | None:
    guidance = f"The expected output: {expected}" if expected else ""
    rubric = weighted_rubric(checks.expectations, guidance)
    return rubric or (rubric_of_output(expected) if expected else None)
