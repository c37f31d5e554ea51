"""Other tools' suites are found where their repositories keep them, by every way in."""

import json

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.repository.revisions import library_at
from evals.formats.repository.skills import (
    read_library,
    repository_of,
    unpacked_library,
    zipped_library,
)
from evals.formats.suites.suite import own_suite, read_suite
from evals.formats.validate import validate_all
from tests.formats.samples import SKILL, said, skill_of, upload, write
from tests.support.library import Repository

HOME = "kit/skills/notes"
SCENARIOS = """scenarios:
  - {name: a, prompt: Go, rubric: [Fine], setup: {files: [{path: a.txt, source: %s}]}}
"""
WAZA = {
    "eval.yaml": "skill: notes\ntasks: [tasks/*.yaml]",
    "tasks/a.yaml": "id: a\ninputs: {prompt: Go, files: [{path: a.txt}]}",
    "fixtures/a.txt": "A",
}
CASE = {
    "a/prompt.md": "Go",
    "a/case.yaml": "context: {add_dirs: [in]}",
    "a/in/SKILL.md": "A",
    "a/graders/fine.md": "---\ntype: llm\n---\nFine",
}


def under(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


LAYOUTS = {
    "dotnet": under(
        "tests/kit/notes",
        {"eval.yaml": SCENARIOS % "../../../tests/kit/notes/in/SKILL.md", "in/SKILL.md": "A"},
    ),
    "dotnet in the skill": under(
        f"{HOME}/tests", {"eval.yaml": SCENARIOS % "tests/a.txt", "a.txt": "A"}
    ),
    "waza": under("evals/notes", WAZA),
    "waza among the tests": under("tests/notes/eval", WAZA),
    "waza in the skill": under(f"{HOME}/evals", WAZA),
    "waza beside SKILL.md": under(HOME, WAZA),
    "plugin": under("kit/evals", CASE),
    "plugin with a folder of its own": under("kit/qa", CASE)
    | {"kit/.claude-plugin/plugin.json": json.dumps({"experimental": {"evals": "qa"}})},
    "cases in the skill": under(f"{HOME}/evals", CASE),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_way_in_finds_the_same_suite_and_keeps_it_from_the_skill(layout, tmp_path):
    files = LAYOUTS[layout] | {f"{HOME}/SKILL.md": SKILL}
    commit = Repository(tmp_path / "repo").commit(files)
    repository = repository_of(root := tmp_path / "repo")

    (member,) = read_library(repository, root)
    assert list(member.skill.files) == ["SKILL.md"]
    (task,) = member.suite.tasks
    assert (task.id, [member.suite.files[path] for path in task.files.values()]) == ("a", [b"A"])

    sent = Bundle.from_uploads([("repository.zip", zipped_library([member]))])
    others = [
        *validate_all(root / HOME),
        *library_at(repository, root / "kit/skills", commit, "main"),
        *unpacked_library(upload(files)),
        *unpacked_library(sent),
    ]
    assert [each.suite.digest for each in others] == [member.suite.digest] * 4


@pytest.mark.parametrize(
    ("layout", "path"),
    [
        ("dotnet", "tests/kit/notes/eval.yaml"),
        ("waza", "evals/notes/eval.yaml"),
        ("plugin", "kit/evals/a/prompt.md"),
    ],
)
def test_a_suite_named_by_its_file_brings_its_folder(layout, path, tmp_path):
    suite = read_suite(Bundle.from_path(write(tmp_path, LAYOUTS[layout]) / path))
    assert len(suite.tasks[0].files) == 1


def test_a_project_that_is_sent_as_one_skill_brings_its_suite():
    assert own_suite(upload(LAYOUTS["waza"] | {f"{HOME}/SKILL.md": SKILL})).tasks[0].id == "a"


def test_the_skills_of_one_plugin_each_get_the_cases_that_name_them(tmp_path):
    fired = "---\ntype: tool_used\ntool: Skill\ninput_match: '\"(?:kit:)?%s\"'\n---"
    judged = CASE["a/graders/fine.md"]
    graders = {"a": fired % "notes", "b": fired % "mail", "notes/c": judged, "d": judged}
    files = {f"skills/{name}/SKILL.md": SKILL.replace("notes", name) for name in ("mail", "notes")}
    for case, grader in graders.items():
        files |= under(f"evals/{case}", {"prompt.md": "Go", "graders/g.md": grader})
    mail, notes = read_library(repository_of(write(tmp_path, files)), tmp_path)
    assert [[task.id for task in each.suite.tasks] for each in (mail, notes)] == [
        ["b"],
        ["a", "notes/c"],
    ]
    assert "evals/d: this case has no grader that names a skill" in said(notes.warnings)


def test_wazas_trigger_tests_are_the_skills_queries(tmp_path):
    queries = (
        "should_trigger_prompts: [{prompt: Tidy}]\nshould_not_trigger_prompts: [{prompt: Sing}]"
    )
    files = WAZA | {"SKILL.md": SKILL, "trigger_tests.yaml": queries}
    (member,) = read_library(repository_of(write(tmp_path, files)), tmp_path)
    assert [(each.text, each.should_trigger) for each in member.queries] == [
        ("Tidy", True),
        ("Sing", False),
    ]
    assert list(member.skill.files) == ["SKILL.md"]


@pytest.mark.parametrize(
    "files",
    [
        under(
            "qa", WAZA | {"eval.yaml": f"{WAZA['eval.yaml']}\nconfig: {{}}", "graders/a.py": "A"}
        ),
        under("qa", CASE | {"results/1/report.html": "Fine", "mocks/mail/send.md": "Sent"}),
    ],
)
def test_a_suite_in_an_unusual_folder_is_no_part_of_the_skill_either(files):
    assert list(skill_of(files | {"SKILL.md": SKILL}).files) == ["SKILL.md"]
