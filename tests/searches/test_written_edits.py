"""An edit is tried only if it is honest, and if a trial could see all that it changes."""

import json

import pytest

from evals.kinds.generation.edits import read_edits
from tests.support import planted
from tests.support.searching import appending

TASKS = [
    {
        "id": "sum",
        "prompt": "Please add up the sales figures for the northern region.",
        "expectations": ["The total is 4,217"],
        "assertions": {"must_contain": ["Status: open"]},
    },
    {
        "id": "capital",
        "prompt": "Name Peru's capital",
        "user": "You want it for a quiz on Friday evening.",
        "assertions": {"must_contain": ["Lima", "Status: open"]},
    },
]


def read(edit, in_a_client=False):
    given = planted.comparison(TASKS)
    reply = json.dumps({"diagnosis": "", "edits": [edit]})
    return read_edits(reply, given.candidate, given.suite.tasks, in_a_client=in_a_client)


def replacing(old, new):
    return {"summary": "", "changes": [{"old": old, "new": new}]}


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (appending("To ADD UP the sales\nfigures for a region, look twice."), "task sum"),
        (appending("When in doubt, say 4,217."), "task sum"),
        (appending("If asked to name Peru's capital, be brief."), "task capital"),
        (appending("Mention Lima."), "task capital"),
        (appending("People want it for a quiz on Friday."), "task capital"),
        (appending("Today is !`date`."), "only a host"),
        (appending("word " * 1000), "adds more than"),
        (replacing("Greets.", "Greets.\nallowed-tools: Bash"), "only a host"),
        (replacing("Greets.", "Greets people."), "real client"),
        (replacing("name: greeter", "name: other"), "another skill"),
        (replacing("no such text", "x"), "exactly once"),
        (replacing("Answer with", "Answer  with"), "changes nothing"),
    ],
)
def test_an_unfit_edit_is_thrown_out_with_the_reason(edit, why):
    found = read(edit)
    assert found.edits == () and why in found.thrown_out[0]


def test_what_several_tasks_require_may_be_stated():
    assert read(appending("End with Status: open.")).edits


def test_a_real_client_can_try_a_new_description():
    assert read(replacing("Greets.", "Greets people."), in_a_client=True).edits
