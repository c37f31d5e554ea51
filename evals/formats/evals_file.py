"""This module reads an evals.json as tasks that are graded on their expectations."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from evals.formats.case_files import StartingFiles
from evals.formats.document import Document, Place, keys_of
from evals.formats.fields import Entry, Name, Words, listed
from evals.formats.findings import quoted
from evals.formats.limits import MAX_STARTING_FILES
from evals.formats.task_list import entries
from evals.formats.tasks_file import ASSERTION_KEYS
from judges.tasks import Dimension, Rubric, Task, Turn
from judges.values import Text

_SENTENCE_KEYS = ("text", "description", "check")
_CHECK_KEYS = ("assertions", "expectations")
_MISPLACED_IN_CASE = dict.fromkeys(
    ASSERTION_KEYS, "Write the check as a sentence under `assertions`, or use a tasks.yaml"
)
_MISPLACED_IN_FILE = _MISPLACED_IN_CASE | dict.fromkeys(_CHECK_KEYS, "Put it on each case")


def _sentence(raw: Any) -> Any:
    if not isinstance(raw, dict):
        return raw
    for key in _SENTENCE_KEYS:
        if raw.get(key):
            return raw[key]
    raise ValueError("Put the sentence to check in `text`")


def _lines(raw: Any) -> Any:
    is_lines = isinstance(raw, list) and all(isinstance(line, str) for line in raw)
    return "\n".join(raw) if is_lines else raw


Sentences = Annotated[list[Annotated[Words, BeforeValidator(_sentence)]], BeforeValidator(listed)]


class Case(Entry):
    id: Name | None = None
    prompt: Words
    expected_output: Annotated[Text, BeforeValidator(_lines)] = ""
    files: Annotated[list[Words], BeforeValidator(listed)] = []
    assertions: Sentences = []
    expectations: Sentences = []


def read_cases(document: Document, starting: StartingFiles) -> list[Task]:
    known = ("skill_name", "description", "evals")
    document.check_keys((), known, "the file", misplaced=_MISPLACED_IN_FILE)
    tasks: list[Task] = []
    ids: set[str] = set()
    file_count = 0
    for number, (place, subject) in enumerate(entries(document, "evals", "case"), start=1):
        # Only known keys are ever read: others, such as `trap`, often give the answer away.
        known_keys = [*keys_of(Case), "name"]
        document.check_keys(
            place, known_keys, subject, vital=_CHECK_KEYS, misplaced=_MISPLACED_IN_CASE
        )
        case = document.read(Case, place, subject)
        if case is None:
            continue
        task_id = case.id or f"case-{number}"
        if task_id in ids and not document.findings.errors:
            problem = f"the id `{task_id}` is also that of a case which has none of its own"
            document.error(place, problem, "Give every case an id")
        ids.add(task_id)
        files: dict[str, str] = {}
        for index, entry in enumerate(case.files):
            taken, complaint = starting.take(entry)
            if complaint:
                problem = f"{subject} names {quoted(entry)}, which {complaint[0]}"
                document.warn((*place, "files", index), problem, complaint[1])
            files |= taken
            file_count += len(taken) or 1
            if file_count > MAX_STARTING_FILES:
                problem = f"the cases name more than {MAX_STARTING_FILES:,} files between them"
                document.error(place, problem, "Name fewer files, or split the suite")
                return []
        turns = (Turn(role="user", content=case.prompt),)
        rubric = _rubric(document, place, subject, case)
        tasks.append(Task(id=task_id, turns=turns, rubric=rubric, files=files))
    return tasks


def _rubric(document: Document, place: Place, subject: str, case: Case) -> Rubric | None:
    expected = case.expected_output.strip()
    sentences = dict.fromkeys(text.strip() for text in case.assertions + case.expectations)
    if sentences:
        named = {f"expectation_{number}": text for number, text in enumerate(sentences, start=1)}
        guidance = f"The expected output: {expected}" if expected else ""
        return Rubric(dimensions=_pass_or_fail(named), guidance=guidance)
    if expected:
        return Rubric(dimensions=_pass_or_fail({"expected_output": expected}))
    fix = "Add `assertions` or `expected_output`"
    document.error(place, f"{subject} has nothing to be graded on", fix)
    return None


def _pass_or_fail(descriptions: dict[str, str]) -> tuple[Dimension, ...]:
    shares = [100 / len(descriptions)] * (len(descriptions) - 1)
    # The last takes the rounding error, so that passing everything scores 100.
    shares.append(100 - sum(shares))
    return tuple(
        Dimension(name=name, description=description, max_score=share, pass_or_fail=True)
        for (name, description), share in zip(descriptions.items(), shares, strict=True)
    )
