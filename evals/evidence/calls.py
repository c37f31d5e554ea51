"""An answer's calls of tools, whichever runner gave it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from evals.evidence.answer import Answer
from evals.evidence.readings import SKILL_PATH
from judges.assertions import Call
from judges.counterparts import MCP_PREFIX
from judges.pairs import Activity

_QUESTION_TOOL = re.compile(r"(?i)ask_?(user|followup).*|request_user_input.*")
# A model may reach for another client's tool, and has one here that does as well, or needs none.
_EVERYDAY_TOOL = re.compile(
    r"(?i)(apply_patch|bash|edit|exec|glob|grep|list|ls|multiedit|python|read|run|shell|skill"
    r"|str_replace|todowrite|update_plan|view|write)(_(command|dir|editor|files?))?"
)
_IN_A_HOME = re.compile(r"\.(claude|agents)/skills/")


def calls_of(answer: Answer) -> Iterator[Call]:
    """Loading or reading a skill must neither meet a pattern nor offend one."""
    missing = answer.activity.missing_tools if answer.activity else ()
    for text in answer.service_calls:
        name, _, arguments = text.partition(" ")
        yield Call(name, arguments, is_to_a_service=True)
    for call in (each for message in answer.transcript for each in message.tool_calls):
        is_to_a_service = call.name.startswith(MCP_PREFIX)
        names_a_skill = SKILL_PATH.search(call.arguments) or _IN_A_HOME.search(call.arguments)
        if is_to_a_service or not (call.name == "Skill" or names_a_skill):
            yield Call(call.name, tidy(call.arguments), is_to_a_service, call.name not in missing)


def tidy(arguments: str) -> str:
    """Write a call's JSON in one way, however its model spaced and ordered it."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(arguments), ensure_ascii=False, sort_keys=True)
    return arguments


def lack_of(names: Iterable[str], *, has_a_user: bool) -> Activity:
    """Say what an answer was denied that called these tools, which it did not have."""
    wanted = {name for name in names if not _EVERYDAY_TOOL.fullmatch(name)}
    questions = set(filter(_QUESTION_TOOL.fullmatch, wanted))
    return Activity(
        missing_tools=frozenset(wanted - questions),
        awaits_a_reply=bool(questions) and not has_a_user,
    )
