"""Whatever the tool, no key, task or suite is dropped without a word."""

import json
from copy import deepcopy

import pytest
import yaml

from evals.formats.repository.skills import read_library, repository_of
from evals.formats.validate import validate
from tests.formats.samples import SKILL, criteria, evals, said, suite_of, write
from tests.support.planted import skill_text, suite_text

TEXT = {"type": "text", "config": {"contains": ["a"]}}
FULL_SUITES = {
    "dotnet": {
        "scenarios": [
            {
                "name": "A",
                "prompt": "Go",
                "setup": {"files": [{"path": "a", "content": "b"}]},
                "assertions": [{"type": "exit_success"}],
            }
        ]
    },
    "vally": {
        "environment": {"git": {"type": "clone", "url": "https://example.com/a.git"}},
        "stimuli": [
            {
                "name": "A",
                "prompt": "Go",
                "environment": {"commands": ["make"]},
                "graders": [
                    {"type": "completed", "config": {}},
                    {"type": "tool-calls", "config": {"required": [{"name": "bash"}]}},
                    {"type": "panel", "config": {"criteria": [{"name": "Is kind"}]}},
                ],
            }
        ],
    },
    "waza": {
        "skill": "notes",
        "config": {"model": "m"},
        "graders": [{"type": "file", "config": {"content_patterns": [{"path": "a"}]}}],
        "tasks": [
            {
                "id": "a",
                "inputs": {"prompt": "Go"},
                "expected": {"behavior": {"max_tool_calls": 3}},
                "graders": [TEXT],
            }
        ],
    },
}


def mappings_in(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            yield from mappings_in(each)


@pytest.mark.parametrize("tool", FULL_SUITES)
def test_a_new_key_at_any_depth_is_named(tool):
    whole = FULL_SUITES[tool]
    assert suite_of({"eval.yaml": yaml.dump(whole)}).tasks[0].not_honoured == ()
    for index in range(len(list(mappings_in(whole)))):
        changed = deepcopy(whole)
        (place := list(mappings_in(changed))[index])["zzz"] = "on"
        assert suite_of({"eval.yaml": yaml.dump(changed)}).tasks[0].not_honoured, place


GOOD_CASE = {"a/prompt.md": "Go", "a/graders/g.md": "---\ntype: llm\n---\nFine"}
CHECKLIST = criteria({"All": 100}, "checklist")


@pytest.mark.parametrize(
    "files",
    [
        {"eval.yaml": "scenarios: [{name: A, prompt: a}, {name: B}]"},
        {"eval.yaml": "scenarios: [{name: A, prompt: a},\n {name: A, prompt: b}]"},
        {"eval.yaml": "stimuli: [{name: A, prompt: a}]", "b.eval.yaml": "stimuli: [{name: B"},
        {
            "eval.yaml": "skill: notes\ntasks: [tasks/*.yaml]",
            "tasks/a.yaml": "id: a\ninputs: {prompt: Go}",
            "tasks/b.yaml": "id: [",
        },
        GOOD_CASE | {"b/prompt.md": "Go"},
        {"evals.json": evals({}, {"prompt": None})},
        {
            "a/task.md": "Go",
            "a/criteria.json": CHECKLIST,
            "b/task.md": "Go",
            "b/criteria.json": "{",
        },
    ],
)
def test_a_task_that_cannot_be_read_is_named_and_the_others_stand(files):
    suite = suite_of(files)
    assert (len(suite.tasks), len(suite.refused)) == (1, 1)
    assert "The task is left out" in said(suite.warnings)
    assert suite_of(suite.files).refused == suite.refused


def scenario(written, **files):
    given = {"task.md": "Go", "criteria.json": CHECKLIST, "scenario.json": json.dumps(written)}
    [task] = suite_of({f"a/{path}": text for path, text in (given | files).items()}).tasks
    return task


def test_tessls_fixtures_are_placed_and_its_set_up_is_run():
    fixtures = {
        "cache": {"type": "directory", "path": "./inputs/cache", "installPath": ".tessl/plugins"},
        "code": {"type": "commit", "repoUrl": "https://example.com/a.git", "ref": "v1"},
    }
    task = scenario({"fixtures": fixtures}, **{"inputs/cache/a.md": "A", "setup.sh": "make"})
    assert (list(task.files), task.setup) == ([".tessl/plugins/a.md"], ("make",))
    assert (task.repository.ref, task.not_honoured) == ("v1", ())


def test_what_a_scenario_asks_for_in_vain_is_named():
    named = scenario({"include": ["../shared"], "services": ["redis"]}).not_honoured
    assert [each.split()[0] for each in named] == ["`../shared`", "`services`"]


def test_tessls_scores_are_weights():
    weighted = criteria({"One": 1, "Three": 3}, "checklist", type="weighted_checklist")
    task = scenario({}, **{"criteria.json": weighted})
    assert [each.max_score for each in task.rubric.dimensions] == [25, 75]


@pytest.fixture
def plugin(tmp_path):
    skills = {f"kit/skills/{name}/SKILL.md": skill_text(name) for name in ("one", "two")}
    tasks = {"kit/evals/a/task.md": "Go", "kit/evals/a/criteria.json": CHECKLIST}
    marks = {".git/HEAD": "", "kit/.tessl-plugin/plugin.json": "{}"}
    return write(tmp_path, marks | skills | tasks) / "kit"


def test_tasks_that_a_plugins_skills_share_are_run_for_the_whole(plugin):
    members = read_library(repository_of(plugin), plugin)
    assert {m.name: bool(m.suite) for m in members} == {"one": False, "two": False, "kit": True}
    assert "--whole" in said(validate(plugin / "skills/one").warnings)


@pytest.mark.parametrize(
    "path", ["notes/evals/more.yaml", "notes/inner/evals/evals.json", "tests/notes/cases.yaml"]
)
def test_a_suite_that_was_not_read_is_named_by_validate_and_by_the_run(path, project):
    other = evals({}) if path.endswith(".json") else suite_text(2)
    write(project.folder, {"notes/SKILL.md": SKILL, "notes/tasks.yaml": suite_text(), path: other})
    for command in ("validate", "run"):
        result = project.run(command, "notes")
        assert f"{path}: this looks like a suite" in " ".join(
            (result.stdout + result.stderr).split()
        )
