"""An evals.json is written in many dialects, and each check keeps its meaning."""

import json

import pytest

from judges.tasks import Assertions
from tests.formats.samples import SKILL, criteria, evals, refused, said, suite_of

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"


def task_of(**case):
    return suite_of({"evals.json": evals(case)}).tasks[0]


def sentences(task):
    return [each.description for each in task.rubric.dimensions]


@pytest.mark.parametrize(
    ("check", "meaning"),
    [
        ({"check": "not_contains", "text": "Sponsored"}, {"must_not_contain": ["Sponsored"]}),
        ({"check": "file_exists", "path": "audit.md"}, {"file_exists": ["audit.md"]}),
        (
            {"type": "content", "pattern": "(restore|revert)"},
            {"regex_match": ["(?im)(restore|revert)"]},
        ),
        ({"type": "must_not", "pattern": "rm -rf"}, {"regex_not_match": ["(?im)rm -rf"]}),
        (
            {"type": "contains_phrase", "text": "It says so", "phrase": "ok"},
            {"must_contain": ["ok"]},
        ),
        (
            {"type": "file_contains", "path": "a.md", "value": "1.5"},
            {"file_contains": [{"path": "a.md", "pattern": r"(?i)1\.5"}]},
        ),
    ],
)
def test_a_typed_check_is_made_by_a_program_and_not_put_to_the_judge(check, meaning):
    task = task_of(assertions=[check, "Is brief"])
    assert task.assertions == Assertions(**meaning)
    assert sentences(task) == ["Is brief"]


@pytest.mark.parametrize(
    "check",
    [
        {"check": "It names the owner"},
        {"type": "qualitative", "text": "It names the owner"},
        {"type": "contains", "text": "It names the owner"},
        {"check": "has_owner", "description": "It names the owner"},
    ],
)
def test_a_sentence_stays_one_whatever_its_label(check):
    task = task_of(assertions=[check])
    assert (sentences(task), task.assertions.count) == (["It names the owner"], 0)


@pytest.mark.parametrize(
    ("check", "problem"),
    [
        ({"type": "contains", "value": ["a", "b"], "text": "Both"}, "nothing to look for"),
        ({"check": "file_exists"}, "names no file"),
        ({"type": "regex", "pattern": "("}, "does not compile"),
    ],
)
def test_a_faulty_check_is_refused(check, problem):
    assert problem in refused(suite_of, {"evals.json": evals({"assertions": [check]})})


@pytest.mark.parametrize(
    ("check", "named"),
    [
        ({"check": "starts_with", "text": "Dear Sir"}, "`starts_with`"),
        ({"type": "json_path", "value": "$.a", "text": "Has an a"}, "`json_path`"),
        ({"type": "contains", "value": "a", "min_count": 2}, "`min_count`"),
    ],
)
def test_a_check_that_cannot_be_made_is_named(check, named):
    [what] = task_of(assertions=[check]).not_honoured
    assert named in what


def test_checks_on_folders_globs_and_commands_are_made_and_are_no_sentences():
    checks = [
        {"type": "dir_exists", "path": "src/"},
        {"type": "file_matches_glob", "glob": "src/*.js", "content_pattern": "a|b"},
        {"type": "command_succeeds", "command": "node --check src/a.js"},
    ]
    task = task_of(assertions=[each | {"description": "It is so."} for each in checks])
    assert (task.assertions.file_exists, task.verify.command) == (("src/**",), checks[2]["command"])
    assert [tuple(dict(each).values()) for each in task.assertions.file_contains] == [
        ("src/*.js", "a|b")
    ]
    assert "It is so." not in sentences(task)


def test_a_file_may_be_written_out_in_the_case():
    suite = suite_of({"evals.json": evals({"files": [{"path": "a.txt", "content": "Hello"}]})})
    assert suite.files[suite.tasks[0].files["a.txt"]] == b"Hello"


def test_a_fixture_skills_suite_is_given_and_only_our_own_is_withheld():
    fixture = "evals/files/demo/evals/evals.json"
    own = evals({"files": [fixture, "evals/evals.json"]})
    suite = suite_of({"SKILL.md": SKILL, "evals/evals.json": own, fixture: evals({})})
    assert list(suite.tasks[0].files) == [fixture]
    assert "`evals/evals.json`, which holds answers" in said(suite.warnings)
    assert suite_of(suite.files).digest == suite.digest


def test_nvidias_dialect_loads_with_all_its_checks():
    case = {"id": 1, "question": "Why?", "ground_truth": "Because.", "expected_behavior": ["Asks"]}
    routing = {"should_trigger": True, "expected_skill": "notes", "expected_script": "tidy.py"}
    (task,) = suite_of({"evals.json": json.dumps([case | routing])}).tasks
    assert (task.id, task.prompt, sentences(task)) == ("1", "Why?", ["Asks"])
    assert "Because." in task.rubric.guidance
    assert task.assertions == Assertions(loads_skill=True, ran=(r"tidy\.py",))


def test_cases_with_only_a_prompt_are_judged_pairwise():
    suite = suite_of({"evals.json": json.dumps({"evals": [{"prompt": "Tidy this."}]})})
    assert (suite.format.default_scoring, suite.tasks[0].rubric) == ("pairwise", None)


@pytest.mark.parametrize(
    "files",
    [
        {"evals.json": evals({"files": ["a.xlsx"]})},
        {"tasks.yaml": "tasks: [{id: a, prompt: Go, files: a.xlsx}]"},
        {"task.md": "Go", "criteria.json": criteria()},
    ],
)
def test_a_git_lfs_pointer_is_no_starting_file(files):
    assert "git lfs pull" in refused(suite_of, files | {"a.xlsx": POINTER})
