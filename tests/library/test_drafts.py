"""`eval generate`."""

import json

import pytest

from evals.formats.bundle import Bundle
from evals.formats.repository_skills import read_library, repository_of
from evals.formats.skill import read_skill
from evals.kinds.draft import steps
from judges.questions import UnusableReplyError
from tests.support.library import draft, skill_files, skill_text

MODEL = "--model=gpt-6-luna"
RULE = "Open every note with the decision, then list each owner with a date and a next step."


def suites(repository):
    members = read_library(repository_of(repository.folder), repository.folder)
    assert not any(member.errors for member in members)
    return {
        m.name: m.suite and (m.suite.format.name, len(m.suite.tasks), m.suite.unreviewed)
        for m in members
    }


def test_each_skill_without_a_suite_gets_a_valid_unreviewed_one(project, provider, repository):
    repository.write(skill_files("a", 0) | skill_files("hopeless", 0) | skill_files("has-one"))
    replies = iter(['{"tasks": []}'])
    provider.respond = lambda s: "No." if "hopeless" in s.text else next(replies, None) or draft(s)
    result = project.run("eval", "generate", "skills", MODEL)
    assert result.returncode == 2 and "No suite was drafted for hopeless" in result.stdout
    assert sum("hopeless" not in seen.text for seen in provider.requests) == 2
    expected = {"a": ("tasks", 20, True), "has-one": ("tasks", 6, False), "hopeless": None}
    assert suites(repository) == expected

    provider.respond = draft
    project.report("eval", "generate", "skills/hopeless", "--kind=coding", "--count=2", MODEL)
    assert suites(repository) == expected | {"hopeless": ("criteria", 2, True)}


def test_a_draft_neither_overwrites_nor_hides_a_suite(project, provider, repository):
    cases = json.dumps({"evals": [{"id": 1, "prompt": "Go.", "expectations": ["Fine."]}]})
    repository.write(skill_files("a", 0) | {"skills/a/evals/evals.json": cases})
    refused = project.run("eval", "generate", "skills/a", MODEL)
    assert (refused.returncode, provider.requests) == (2, []) and "--name" in refused.stderr


@pytest.mark.parametrize(
    "tasks",
    [
        [{"files": [{"path": path, "content": ""}]}]
        for path in ("/x.py", "../x.py", ".git/config", ".env", "task.md/x")
    ]
    + [[{}, {}], [{"prompt": RULE}], []],
    ids=str,
)
def test_a_coding_draft_that_is_unsafe_invalid_or_quotes_the_skill_is_unusable(tasks):
    skill = read_skill(Bundle.from_uploads([("SKILL.md", (skill_text("a") + RULE).encode())]))
    usual = {"id": "t", "prompt": "Do it.", "files": [], "correctness": "It runs."}

    def read(tasks):
        reply = json.dumps({"tasks": [usual | task for task in tasks]})
        return steps.read_draft(steps.DraftSpec(name="a", kind="coding", count=1), skill, reply)

    assert set(read([{}]).files) == {"t/task.md", "t/criteria.json"}
    with pytest.raises(UnusableReplyError):
        read(tasks)
