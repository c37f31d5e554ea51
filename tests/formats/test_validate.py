import json
import subprocess
import sys

import pytest

from evals.formats.lint import lint_pair
from evals.formats.validate import validate
from tests.formats.samples import SKILL, TASKS, criteria, evals, said, skill_of, suite_of, write

RULE = "Open every note with the decision, then list each owner with a date in ISO form."
TASK_FOLDER = {"one/task.md": "Do it.", "one/criteria.json": criteria()}


def test_a_skill_is_checked_with_its_own_suite(tmp_path):
    result = validate(write(tmp_path / "notes", {"SKILL.md": SKILL, "tasks.yaml": TASKS}))
    assert (result.ok, result.errors, result.warnings) == (True, (), ())
    assert (result.skill.name, len(result.suite.tasks)) == ("notes", 5)


def test_faults_in_a_skill_and_in_its_suite_come_together(tmp_path):
    result = validate(write(tmp_path, {"SKILL.md": "", "tasks.yaml": "task: []"}))
    assert not result.ok
    assert [error.file.rpartition("/")[2] for error in result.errors] == ["SKILL.md", "tasks.yaml"]
    assert "Did you mean `tasks`?" in said(result.warnings)


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"SKILL.md": SKILL, "tasks.yaml": TASKS}, "tasks.yaml"),
        ({"SKILL.md": SKILL, "evals/evals.json": evals({"files": ["a"]})}, "evals/evals.json"),
        ({"evals/evals.json": evals({}), "evals/files/demo/SKILL.md": SKILL}, "."),
        (TASK_FOLDER | {"one/vendor/SKILL.md": SKILL}, "."),
        ({"mine": TASKS}, "mine"),
    ],
)
def test_a_suite_is_not_taken_for_a_skill_that_lies_near_it(files, path, tmp_path):
    result = validate(write(tmp_path, files) / path)
    assert (result.ok, result.skill) == (True, None)
    assert result.suite.tasks


def test_a_folder_with_neither_says_so(tmp_path):
    assert "no SKILL.md and no suite" in said(validate(tmp_path).errors)


@pytest.mark.parametrize("key", ["prompt", "context"])
def test_a_task_that_quotes_the_skill_warns(key):
    task = {"id": "a", "prompt": "Go", key: f"Remember:\n{RULE.upper()}"}
    suite = suite_of({"mine.json": json.dumps({"tasks": [task]})})
    warnings = said(lint_pair(skill_of({"SKILL.md": SKILL + RULE}), suite))
    assert warnings.startswith("mine.json:1: task `a` quotes the skill (`open every note")


def test_a_shared_turn_of_phrase_is_no_quotation():
    suite = suite_of({"tasks.yaml": TASKS + "    context: Open every note with the decision."})
    assert lint_pair(skill_of({"SKILL.md": SKILL + RULE}), suite) == ()


@pytest.mark.parametrize("copy", [SKILL + RULE, f"# House rules\n{RULE}"])
def test_a_copy_of_the_skill_among_the_starting_files_warns(copy):
    suite = suite_of(TASK_FOLDER | {"one/docs/rules.md": copy})
    warnings = said(lint_pair(skill_of({"SKILL.md": SKILL + RULE}), suite))
    assert "starts with `docs/rules.md`, which hands the baseline the skill" in warnings


def test_a_suite_with_no_task_for_this_skill_warns():
    suite = suite_of({"tasks.yaml": "tasks: [{id: a, prompt: Go, skillTarget: other}]"})
    assert "other than `notes`" in said(lint_pair(skill_of({"SKILL.md": SKILL}), suite))


def test_validating_imports_neither_django_nor_an_sdk(pytestconfig):
    code = "import sys, evals.formats.validate, evals.formats.config; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert not {b"django", b"anthropic", b"openai", b"google.genai", b"scipy"} & set(output.split())


def test_a_calibration_file_is_checked_as_one(tmp_path):
    pair = "calibration:\n  - {id: a, task: Hi, outputA: x, outputB: y, expectedWinner: %s}"
    write(tmp_path, {"good.yaml": pair % "Tie", "bad.yaml": pair % "both"})
    assert validate(tmp_path / "good.yaml").labelled_pairs == 1
    assert "bad.yaml:2: in pair `a`, `expectedWinner`" in said(
        validate(tmp_path / "bad.yaml").errors
    )
