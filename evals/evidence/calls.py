"""An answer's calls of tools, whichever runner gave it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from evals.evidence.actions import Status
from evals.evidence.answer import Answer
from evals.evidence.readings import SKILL_PATH
from evals.evidence.shell import invocations_in
from evals.providers.messages import ToolCall
from judges.assertions import Call
from judges.counterparts import MCP_PREFIX, Mocks
from judges.pairs import Activity
from judges.tasks import Task

MOST_UNMATCHED = 10
UNMATCHED_CHARACTERS = 100
_QUESTION_TOOL = re.compile(r"(?i)ask_?(user|followup).*|request_user_input.*")
# A model may reach for another client's tool, and has one here that does as well, or needs none.
_EVERYDAY_TOOL = re.compile(
    r"(?i)(apply_patch|bash|edit|exec|glob|grep|list|ls|multiedit|python|read|run|shell|skill"
    r"|str_replace|todowrite|update_plan|view|write)(_(command|dir|editor|files?))?"
)
_RUNS_A_FILE = re.compile(r"skills/\S+\.(py|[cm]?[jt]s|rb|sh)\b")
_IN_A_HOME = re.compile(r"\.(claude|agents)/skills/")


def calls_of(answer: Answer, mocks: Mocks) -> Iterator[Call]:
    """A call of a mock was made only if it reached the mock.

    Loading or reading a skill must neither meet a pattern nor offend one.
    """
    missing = answer.activity.missing_tools if answer.activity else ()
    for text in answer.service_calls:
        name, _, arguments = text.partition(" ")
        yield Call(name, arguments, is_to_a_service=True)
    for call in (each for message in answer.transcript for each in message.tool_calls):
        if call.name.startswith(MCP_PREFIX):
            yield Call(call.name, tidy(call.arguments), is_to_a_service=True, was_made=False)
        elif not _is_about_a_skill(call):
            yield Call(call.name, tidy(call.arguments), False, call.name not in missing)
    for action in answer.actions or ():
        if action.kind in ("edit", "read") and not _names_a_skill(action.text):
            yield Call(action.kind, action.text, False, action.status is Status.DONE)
    for command in (each for each in answer.actions or () if each.kind == "command"):
        for each in invocations_in(command.text):
            is_mocked = each.program in mocks.commands
            if is_mocked or not _names_a_skill(" ".join(each.words)):
                was_made = command.was_started and not is_mocked
                for words in dict.fromkeys([each.words[1:], each.without_git_options()[1:]]):
                    yield Call(each.program, " ".join(words), is_mocked, was_made)


def calls_by_turn(answer: Answer) -> list[int]:
    """A turn that only loads or reads a skill is left out, since no baseline takes one."""
    replies = [each.tool_calls for each in answer.transcript if each.role == "assistant"] or [()]
    counts = ((len(calls), sum(map(_only_reads_a_skill, calls))) for calls in replies)
    return [made - readings for made, readings in counts if made > readings or not made]


def with_denied_calls(answer: Answer, task: Task) -> Answer:
    """A call that the task forbids needs no reply, so its lack excuses nothing."""
    if not (answer.activity or answer.unmatched_calls):
        return answer
    activity, names = answer.activity or Activity(), names_of_calls(task.mocks)
    forbidden = task.assertions.did_not_call + task.assertions.did_not_run

    def allowed(calls: Iterable[str]) -> frozenset[str]:
        parsed = (Call(*each.partition(" ")[::2], is_to_a_service=True) for each in calls)
        wanted = (c for c in parsed if not any(c.matches(each, names) for each in forbidden))
        first = islice(wanted, MOST_UNMATCHED)
        return frozenset(" ".join(str(each).split())[:UNMATCHED_CHARACTERS] for each in first)

    def was_needed(tool: str) -> bool:
        calls = (each for message in answer.transcript for each in message.tool_calls)
        tried = [f"{tool} {tidy(each.arguments)}" for each in calls if each.name == tool]
        return bool(allowed(tried or [tool]))

    return answer.with_activity(
        unmatched_calls=allowed(answer.unmatched_calls),
        calls_without_a_remote=allowed(sorted(activity.calls_without_a_remote)),
        missing_tools=frozenset(filter(was_needed, activity.missing_tools)),
    )


def names_of_calls(mocks: Mocks) -> set[str]:
    """A pattern that begins with one of these asks about that call, and not about its mention."""
    tools = mocks.tools_by_name
    return {"git", *mocks.commands, *tools, *(tool for _, tool in tools.values())}


def _is_about_a_skill(call: ToolCall) -> bool:
    return call.name == "Skill" or _names_a_skill(call.arguments)


def _only_reads_a_skill(call: ToolCall) -> bool:
    """To run a skill's script is work, which the baseline must do in some other way."""
    return _is_about_a_skill(call) and not _RUNS_A_FILE.search(call.arguments)


def _names_a_skill(text: str) -> bool:
    return bool(SKILL_PATH.search(text) or _IN_A_HOME.search(text))


def tidy(arguments: str) -> str:
    """Write a call's JSON in one way, however its model spaced and ordered it."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(arguments), ensure_ascii=False, sort_keys=True)
    return arguments


def lack_of(names: Iterable[str], *, has_a_user: bool, was_answered: bool) -> Activity:
    """Say what an answer was denied that called these tools, which it did not have."""
    wanted = {name for name in names if not _EVERYDAY_TOOL.fullmatch(name)}
    questions = set(filter(_QUESTION_TOOL.fullmatch, wanted))
    return Activity(
        missing_tools=frozenset(wanted if has_a_user and not was_answered else wanted - questions),
        awaits_a_reply=bool(questions) and not has_a_user,
    )
