"""Adding one task on a suite's page."""

import json

import pytest

from evals.engine.storage.versions import store_skill, store_suite
from evals.formats.files.bundle import Bundle
from evals.formats.suites.suite import read_suite
from evals.models import SuiteVersion
from skilleval_web.accounts.models import Role
from tests.support import planted
from tests.support.transcripts import TOKEN

MINE = "# Ours.\r\ntasks:\r\n  - id: a  # The first.\r\n    prompt: Hi.\r\n"
TYPED = {"request": "Fix it.", "complaint": "It skipped\r\nthe test."}


def stored(text=MINE, name="tasks.yaml"):
    skill = store_skill(planted.comparison().candidate).skill
    return store_suite(skill, read_suite(Bundle({name: text.encode()})))


def add(client, version, **typed):
    return client.post(f"/suites/{version.pk}/add-task", TYPED | typed, follow=True)


def test_it_makes_one_unreviewed_version_that_keeps_what_people_wrote(member):
    first = stored()
    page = add(member, first, request=f"<b>Fix</b>: it\r\n\r\n- id: b\r\n  {TOKEN}").text
    second = first.suite.current
    assert (second.number, second.unreviewed) == (2, True)
    assert "Removed 1 credential" in page and "<b>Fix" not in page
    text = second.files()["tasks.yaml"].decode()
    assert text.replace("unreviewed: true\r\n", "").startswith(MINE)
    _, task = second.read().tasks
    assert task.turns[0].content == "<b>Fix</b>: it\n\n- id: b\n  [credential removed]"
    assert task.rubric.dimensions[0].description.endswith("answer: It skipped the test.")


def test_a_page_that_is_out_of_date_displaces_nothing_and_adds_nothing_twice(member):
    first = stored()
    add(member, first)
    add(member, first, request="Another.")
    assert "has this task already" in add(member, first).text
    assert (first.suite.current.task_count, SuiteVersion.objects.count()) == (3, 3)


@pytest.mark.parametrize(
    ("text", "name", "why"),
    [
        (json.dumps({"evals": [{"prompt": "Hi."}]}), "evals.json", "only to a tasks.yaml"),
        ("tasks: [{id: a, prompt: Hi.}]", "tasks.yaml", "Begin each task with"),
    ],
)
def test_a_suite_that_cannot_take_it_says_why_and_keeps_what_was_typed(member, text, name, why):
    version = stored(text, name)
    assert ("add-task" in member.get(f"/suites/{version.pk}").text) == (name == "tasks.yaml")
    refusal = add(member, version)
    assert refusal.status_code == 400 and why in refusal.text and "Fix it." in refusal.text
    assert SuiteVersion.objects.count() == 1


def test_a_viewer_is_not_offered_it(member):
    version = stored()
    member.user.role = Role.VIEWER
    member.user.save()
    assert "Add a task" not in member.get(f"/suites/{version.pk}").text
    assert add(member, version).status_code == 403
