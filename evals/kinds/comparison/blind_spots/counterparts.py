"""These blind spots show where a task's user or mocks fell short of what an answer asked."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from evals.formats.limits import MAX_USER_TURNS
from evals.formats.suites.tasks.writer import tasks_text
from evals.numbers import counted
from evals.plans.blind_spots import MOST_NAMED, Blindness, BlindSpot, named
from evals.plans.results import FailureCode
from evals.plans.scores import Scores
from judges.counterparts import MCP_PREFIX
from judges.pairs import Activity

# A model wrote these names and words, so only plain ones go into a fix.
_MCP_TOOL = re.compile(rf"{MCP_PREFIX}([A-Za-z0-9][\w-]{{0,39}}?)__([\w-]+)", re.ASCII)
_PLAIN_WORD = re.compile(r"[A-Za-z][\w-]{0,63}", re.ASCII)
_ABOUT = "What it holds. The simulator answers from this."
_REPLY = "What it replies."


def of_missing_tools(both: Activity) -> Iterator[BlindSpot]:
    if not (names := sorted(both.missing_tools)):
        return
    servers: dict[str, Any] = {}
    for name in filter(_PLAIN_WORD.fullmatch, names[:MOST_NAMED]):
        server, tool = found.groups() if (found := _MCP_TOOL.fullmatch(name)) else ("service", name)
        mock = servers.setdefault(server, {"about": _ABOUT, "tools": {}})
        mock["tools"][tool] = {"description": "What it does."}
    has_a_hyphen = any("-" in name for name in names)
    spelling = " In Codex, a tool's name has `_` for each `-`." * has_a_hyphen
    yield BlindSpot(
        kind=Blindness.SERVICE_MISSING,
        detail=f"An answer called {named(name[:80] for name in names)}, which it did not have.",
        fix=f"For a client's own tool, use that client as the runner.{spelling} For a service's, "
        "add a mock:",
        yaml=tasks_text({"mocks": {"mcp": servers}}),
    )


def of_unmatched_calls(scores: Scores) -> Iterator[BlindSpot]:
    calls: set[str] = set()
    ids = []
    for result in scores.tasks:
        activities = [each for outcome in result.outcomes for each in outcome.activities.values()]
        if own := Activity.combined(activities).unmatched_calls:
            calls |= own
            ids.append(result.task.id)
    if calls:
        yield BlindSpot(
            kind=Blindness.CALL_UNMATCHED,
            detail=f"In {named(ids)}, no mock had a reply to {named(sorted(calls))}.",
            fix="Give the mock an `about`, from which the simulator answers the rest, or a reply:",
            yaml=tasks_text({"mocks": _replies_to(min(calls))}),
        )


def of_endless_answers(scores: Scores) -> Iterator[BlindSpot]:
    pairs = [
        pair
        for result in scores.tasks
        for pair in result.unscored
        if any(each.code is FailureCode.ENDLESS for each in pair.failures)
    ]
    if not pairs:
        return
    users = [pair.task.user for pair in pairs if pair.task.user and pair.task.user.knows]
    turns = min(2 * max((each.max_turns for each in users), default=0), MAX_USER_TURNS)
    more = " If the skill needs more of the user, raise the limit:" if turns else ""
    yield BlindSpot(
        kind=Blindness.ENDLESS,
        detail=f"In {counted(len(pairs), 'pair')} of {named(pair.task.id for pair in pairs)}, an "
        "answer was still asking the user or calling mocks at its limit.",
        fix=f"Read it, and see that the brief and the mocks let it finish.{more}",
        yaml=f"user:\n  max_turns: {turns}\n" if turns else "",
    )


def _replies_to(call: str) -> dict[str, Any]:
    name, *words = call.split()
    if found := _MCP_TOOL.fullmatch(name):
        return {"mcp": {found[1]: {"tools": {found[2]: {"replies": [{"text": _REPLY}]}}}}}
    match = " ".join(takewhile(_PLAIN_WORD.fullmatch, words[:2]))
    reply = ({"match": match} if match else {}) | {"text": _REPLY}
    return {"commands": {name: {"replies": [reply]}}}
