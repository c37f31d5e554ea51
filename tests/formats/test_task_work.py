"""A tasks.yaml holds starting files, expectations, checks on the work and hidden tests."""

import json

import pytest

from evals.formats.editing import edited_suite
from evals.formats.files.bundle import Bundle
from evals.formats.skills.withholding import without_suite_files
from evals.formats.suites.suite import own_suite, read_suite
from evals.kinds.comparison.planning.request import read_comparison
from judges.tasks import FilePattern
from tests.formats.samples import SKILL, refused, said, skill_of, suite_of, upload, write

SUITE = """
x-inputs: &inputs [data, {path: in/b.txt, source: other/b.txt}, {path: c.md, content: Inline}]
tasks:
  - id: totals
    prompt: Add totals.
    files: *inputs
    expectations: [{text: Uses formulas, weight: 3}, Says so]
    assertions:
      file_contains: {path: '**/*.md', pattern: '(?i)total'}
      ran: 'recalc\\.py'
      loads_skill: true
  - id: tested
    prompt: Fix it.
    verify: {command: python3 data/check.py, files: data/check.py, timeout: 30, keep: conftest.py}
"""
FOLDER = {
    "SKILL.md": SKILL,
    "tasks.yaml": SUITE,
    "data/a.csv": "a,b",
    "data/check.py": "HIDDEN",
    "other/b.txt": "B",
    "scripts/recalc.py": "print()",
}


def one_task(**keys):
    return FOLDER | {"tasks.yaml": json.dumps({"tasks": [{"id": "a", "prompt": "Go", **keys}]})}


def contents(suite, files):
    return {name: suite.files[path] for name, path in files.items()}


def test_a_task_says_all_that_the_model_holds():
    suite = suite_of(FOLDER)
    totals, tested = suite.tasks
    expected = {"data/a.csv": b"a,b", "in/b.txt": b"B", "c.md": b"Inline"}
    assert contents(suite, totals.files) == expected
    marks = [(each.label, each.max_score) for each in totals.rubric.dimensions]
    assert marks == [("Uses formulas", 75), ("Says so", 25)]
    assert totals.assertions.file_contains == (FilePattern(path="**/*.md", pattern="(?i)total"),)
    assert (totals.assertions.ran, totals.assertions.loads_skill) == ((r"recalc\.py",), True)
    assert contents(suite, tested.verify.files) == {"data/check.py": b"HIDDEN"}
    assert (tested.verify.seconds, tested.verify.keep) == (30, ("conftest.py",))


@pytest.mark.parametrize("keys", [{"files": []}, {"verify": "test -f out.md"}])
def test_a_task_may_need_a_workspace_that_starts_empty(keys):
    (task,) = suite_of(one_task(**keys)).tasks
    assert task.needs_a_workspace
    assert task.files == {}


@pytest.mark.parametrize("files", [FOLDER, one_task(files=[{"path": ".", "source": "data"}])])
def test_the_files_travel_with_the_suite_by_every_way_in(files, tmp_path):
    folder = write(tmp_path / "notes", files)
    suite = own_suite(Bundle.from_path(folder))
    (folder / "tasks.yaml").rename(folder / "hard.yaml")
    by_file = read_suite(Bundle.from_path(folder / "hard.yaml"))
    assert by_file.digest == suite_of(suite.files).digest == suite.digest
    assert by_file.name == "hard"


def test_a_folder_of_starting_files_never_carries_a_hidden_test():
    verify = {"command": "x", "files": ["data/check.py"]}
    suite = suite_of(one_task(files=[{"path": ".", "source": "data"}], verify=verify))
    assert list(suite.tasks[0].files) == ["a.csv"]
    assert suite_of(suite.files).tasks == suite.tasks


def test_a_test_that_the_command_names_but_is_not_given_is_warned_of():
    suite = suite_of(one_task(verify="python3 ./data/check.py out.csv"))
    assert "use `./data/check.py`, which they are not given" in said(suite.warnings)
    assert "out.csv" not in said(suite.warnings)


def test_a_test_that_the_command_seeks_in_another_folder_is_warned_of_with_its_path():
    files = [{"path": "hidden/data/check.py", "source": "data/check.py"}]
    suite = suite_of(one_task(verify={"command": "python3 data/check.py", "files": files}))
    assert "write `hidden/data/check.py` in the command" in said(suite.warnings)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"files": ["gone.csv"]}, "`gone.csv`, which was not found"),
        ({"files": ["../a.csv"]}, "`../a.csv` leaves the suite"),
        ({"files": [{"path": "/etc/a", "content": ""}]}, "leaves the workspace"),
        ({"files": [{"path": "a", "content": "", "source": "b"}]}, "both `content` and `source`"),
        ({"files": [{"path": "a", "contents": "A"}]}, "Did you mean `content`?"),
        ({"files": ["data", {"path": "data", "content": ""}]}, "both a file and a folder"),
        ({"files": ["."]}, "is the whole suite"),
        (
            {"files": "data/check.py", "verify": {"command": "x", "files": "data"}},
            "no answer may see",
        ),
        ({"expectations": [{"text": "A", "wieght": 2}]}, "unknown key `wieght`"),
        ({"files": ["scripts"]}, "would hand the baseline the skill"),
        ({"files": ["tasks.yaml"]}, "holds answers"),
        ({"verify": {"command": "x", "files": ["scripts/recalc.py"]}}, "is part of the skill"),
        ({"verify": {"command": "x", "timeout": 1801}}, "less than or equal to 1800"),
        ({"verify": {"command": "x", "cwd": "data"}}, "unknown key `cwd`"),
        ({"verify": None}, "`verify` is empty"),
        ({"assertions": {"did_not_run": "rm ("}}, "does not compile"),
        ({"assertions": {"file_not_contains": [{"path": "a", "pattern": "["}]}}, "not compile"),
        ({"assertions": {"file_exists": "/tmp/a"}}, "leaves the workspace"),
        ({"assertions": {"file_exists": "a", "file_absent": "a"}}, "no answer can pass"),
    ],
)
def test_a_faulty_task_is_refused_with_the_cause(keys, problem):
    assert problem in refused(suite_of, one_task(**keys))


def test_what_its_own_suite_names_is_no_part_of_a_skill():
    assert list(skill_of(FOLDER).files) == ["SKILL.md", "scripts/recalc.py"]


def test_the_hidden_tests_of_a_suite_under_any_name_are_no_part_of_a_skill():
    files = {f"qa/{path}": FOLDER[path] for path in ("tasks.yaml", "data/a.csv", "data/check.py")}
    assert list(skill_of({"SKILL.md": SKILL, **files}).files) == ["SKILL.md", "qa/data/a.csv"]


def test_editing_a_hidden_test_changes_the_suite_and_not_the_skill():
    edited = FOLDER | {"data/check.py": "STRICTER"}
    assert skill_of(edited).digest == skill_of(FOLDER).digest
    assert suite_of(edited).digest != suite_of(FOLDER).digest


def test_a_skill_loses_its_copies_of_another_suites_hidden_tests():
    files = {"data/check.py": "OLDER", "references/x.py": "HIDDEN", "data/a.csv": "a,b"}
    skill = without_suite_files(skill_of({"SKILL.md": SKILL, **files}), suite_of(FOLDER))
    assert list(skill.files) == ["SKILL.md", "data/a.csv"]
    assert "references/x.py: this is a copy of a hidden test" in said(skill.warnings)


def test_neither_arm_is_given_a_hidden_test_of_the_other_version():
    older = {"SKILL.md": SKILL, "data/check.py": "OLDER", "moved/check.py": "HIDDEN"}
    comparison = read_comparison(upload(FOLDER), baseline=upload(older))
    assert [list(skill.files) for skill in comparison.baseline_skills] == [["SKILL.md"]]


def test_an_edit_keeps_every_field_and_file():
    suite = suite_of(FOLDER)
    edited = edited_suite(suite, {suite.main_file: SUITE.replace("Fix it.", "Mend it.")})
    assert edited.tasks[0] == suite.tasks[0]
    assert edited.tasks[1].verify == suite.tasks[1].verify
    assert edited.files.keys() == suite.files.keys()
