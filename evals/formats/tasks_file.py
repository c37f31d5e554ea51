"""This module reads a tasks.yaml as tasks."""

from evals.formats.document import UNREVIEWED, Document, Place, closest, keys_of
from evals.formats.findings import quoted
from evals.formats.pattern_checks import check_patterns
from evals.formats.task_list import entries
from evals.formats.tasks_schema import AssertionsEntry, TaskEntry, TurnEntry
from judges.tasks import Assertions, Task, Turn

ASSERTION_KEYS = keys_of(AssertionsEntry)
_TASK_KEYS = keys_of(TaskEntry)
# These are our keys for checks, and the ones that other tools use.
_CHECK_KEYS = (
    *ASSERTION_KEYS,
    "assert",
    "checks",
    "contains",
    "not_contains",
    "regex",
    "expect",
    "expectations",
)
_MISPLACED_IN_TASK = dict.fromkeys(
    _CHECK_KEYS, f"Put checks under the task's `assertions`, as {', '.join(ASSERTION_KEYS)}"
)
_MISPLACED_ELSEWHERE = _MISPLACED_IN_TASK | dict.fromkeys(
    ("assertions", "context", "skillTarget"), "Put it on each task that needs it"
)


def read_tasks(document: Document) -> list[Task]:
    document.check_for_draft_mark()
    # Top-level keys that start with `x-` are a home for YAML anchors.
    anchor_keys = [key for key in document.keys_at(()) if key.startswith("x-")]
    known = ["tasks", UNREVIEWED, *anchor_keys][:20]
    document.check_keys((), known, "the file", misplaced=_MISPLACED_ELSEWHERE)
    listed = list(entries(document, "tasks", "task"))
    check_patterns(document, listed)
    tasks = (_task(document, place, subject) for place, subject in listed)
    return [task for task in tasks if task]


def _task(document: Document, place: Place, subject: str) -> Task | None:
    document.check_keys(place, _TASK_KEYS, subject, vital=_TASK_KEYS, misplaced=_MISPLACED_IN_TASK)
    _check_assertions(document, (*place, "assertions"), subject)
    entry = document.read(TaskEntry, place, subject)
    if entry is None:
        return None
    assertions = Assertions(**entry.assertions.model_dump()) if entry.assertions else Assertions()
    _check_can_pass(document, (*place, "assertions"), subject, assertions)
    return Task(
        id=entry.id,
        turns=_turns(document, place, subject, entry),
        context=entry.context,
        skill_target=entry.skill_target,
        assertions=assertions,
    )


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


def _check_can_pass(document: Document, place: Place, subject: str, checks: Assertions) -> None:
    if checks.max_length is not None and (checks.min_length or 0) > checks.max_length:
        problem = f"in {subject}, `min_length` is above `max_length`, so no answer can pass"
        document.error(place, problem, "Swap or correct them")
    forbidden = {phrase.casefold() for phrase in checks.must_not_contain}
    for phrase in checks.must_contain:
        if phrase.casefold() in forbidden:
            problem = f"{subject} both requires and forbids {quoted(phrase)}, so no answer can pass"
            document.error(place, problem, "Remove one of them; letter case is ignored")
