"""`eval generate`."""

import json

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.repository.skills import read_library, repository_of
from evals.formats.skills.skill import read_skill
from evals.kinds.generation.draft import DraftSpec, read_draft
from judges.questions import UnusableReplyError
from judges.tasks import Assertions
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


def read(kind, *tasks):
    skill = read_skill(Bundle.from_uploads([("SKILL.md", (skill_text("a") + RULE).encode())]))
    reply = json.dumps({"tasks": [{"id": "t", "prompt": "Do it."} | task for task in tasks]})
    return read_draft(DraftSpec.of("a", kind), skill, reply)


def file(path, content="x"):
    return {"files": [{"path": path, "content": content}]}


def test_a_draft_for_a_skill_that_makes_files_has_files_and_checks():
    checks = {
        "file_exists": ["./out.xlsx"],
        "file_contains": [{"path": "out.xlsx", "pattern": r"\bNorth\b"}],
        "expectations": ["Has a total"],
    }
    draft = read("auto", file("in.csv", "a, b \n\n") | checks, {"files": [], "context": None})
    suite = draft.suite("a")
    work, chat = suite.tasks
    assert suite.files[work.files["in.csv"]] == b"a, b \n\n"
    assert work.assertions == Assertions(
        file_exists=["out.xlsx"], file_contains=checks["file_contains"]
    )
    assert work.rubric.dimensions[0].label == "Has a total"
    assert (chat.needs_a_workspace, draft.left_out) == (False, ())


@pytest.mark.parametrize(
    "part",
    [
        *map(file, [".git/config", ".env", "", "C:/x", "x" * 300]),
        *({"file_exists": [path]} for path in ("/tmp/a", "../a", " ", "{1..9999}")),
        *({"file_contains": [{"path": "a", "pattern": each}]} for each in ("(", "\ba", "")),
    ],
    ids=lambda part: str(part)[:50],
)
def test_a_bad_path_or_pattern_is_named_and_the_rest_of_its_task_is_kept(part):
    draft = read("auto", {"file_exists": ["kept"], **file("kept")} | part)
    (task,) = draft.suite("a").tasks
    assert {*task.files, *task.assertions.file_exists} == {"kept"}
    assert len(task.not_honoured) == len(draft.left_out) == 1


@pytest.mark.parametrize("path", ["/x.py", "../../x.py", "..\\x.py"])
def test_a_coding_draft_writes_only_inside_its_own_folder(path):
    draft = read("coding", file(path) | {"id": "../T"}, file(".git/config"))
    folders = {f"{id}/{name}" for id in ("t", "t-2") for name in ("task.md", "criteria.json")}
    assert set(draft.files) == folders | {"t/x.py"}


@pytest.mark.parametrize("kind", ["auto", "coding"])
@pytest.mark.parametrize(
    "faulty",
    [
        {"prompt": RULE},
        {"prompt": " "},
        file("notes.md", RULE),
        {"files": [{"path": "a", "content": ""}, {"path": "a/b", "content": ""}]},
    ],
    ids=["quotes the skill", "no prompt", "starts with the skill", "clashing files"],
)
def test_a_faulty_task_is_left_out_and_a_draft_of_only_such_is_unusable(kind, faulty):
    draft = read(kind, faulty | {"id": "bad"}, {})
    assert [task.id for task in draft.suite("a").tasks] == ["t"]
    assert "The task bad was left out" in draft.left_out[0]
    with pytest.raises(UnusableReplyError):
        read(kind, faulty)
