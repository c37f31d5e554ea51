import json
from pathlib import Path

import pytest

from evals.formats.suites.tasks.schema import json_schema
from judges.js_regex import found
from judges.tasks import Assertions, Task, Turn
from tests.formats.samples import TASKS, refused, said, suite_of


def one_task(*lines: str, prompt: str = "prompt: Go") -> dict[str, str]:
    return {"tasks.yaml": "\n    ".join(["tasks:\n  - id: a", prompt, *lines]) + "\n"}


def test_every_part_of_a_task_is_read():
    files = one_task(
        "context: A bakery",
        "skillTarget: notes",
        "assertions: {must_contain: [a], must_not_contain: b, min_length: 1, max_length: 9}",
        prompt="turns: [{role: user, content: Hi}, {role: assistant, content: Yes},"
        " {role: user, content: Go}]",
    )
    turns = [("user", "Hi"), ("assistant", "Yes"), ("user", "Go")]
    assert suite_of(files).tasks == (
        Task(
            id="a",
            turns=[Turn(role=role, content=content) for role, content in turns],
            context="A bakery",
            skill_target="notes",
            assertions=Assertions(
                must_contain=["a"], must_not_contain=["b"], min_length=1, max_length=9
            ),
        ),
    )


def test_phrases_stay_as_they_were_written():
    phrases = ("0", "401", "no", "1.10", "null", "010", "2026-02-03", "1e3")
    suite = suite_of(one_task(f"assertions: {{must_contain: [{', '.join(phrases)}]}}"))
    assert suite.tasks[0].assertions.must_contain == phrases


def test_patterns_written_for_javascript_load_and_match():
    suite = suite_of(one_task(r"assertions: {regex_match: ['(?<year>\d{4})', '(?i)^done']}"))
    matches = [found(pattern, "Done in 2031") for pattern in suite.tasks[0].assertions.regex_match]
    assert matches == [True, True]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("must_contain: [apple]", "`must_contain` where it would have no effect"),
        ("mustContain: [apple]", "`mustContain` where it would have no effect"),
        ("assert: [apple]", "`assert` where it would have no effect"),
        ("asertions: {must_contain: [a]}", "Did you mean `assertions`?"),
        ("skill_target: notes", "Did you mean `skillTarget`?"),
        ("Context: A bakery", "Did you mean `context`?"),
        ("assertions: {must_contian: [a]}", "Did you mean `must_contain`?"),
        ("assertions: {must_not_contains: [a]}", "Did you mean `must_not_contain`?"),
        ("assertions: {rhymes: [a]}", "unknown assertion `rhymes`"),
        ("assertions: [Names a fruit]", "`assertions` is not a set of keys"),
        ("assertions: {must_contain: }", "`must_contain` is empty"),
        ("assertions: {must_contain: ['']}", "`assertions.must_contain[0]` is empty"),
        ("assertions: {must_contain: [{a: b}]}", "is not text"),
        ("assertions: {regex_match: ['(abc']}", "`(abc` does not compile"),
        (r'assertions: {regex_match: "\bword"}', "holds a backspace"),
        ("assertions: {min_length: 1.000}", "Write digits only"),
        ("assertions: {min_length: 1.5}", "not a whole number"),
        ("assertions: {min_length: -1}", "greater than or equal to 0"),
        ("assertions: {min_length: 9, max_length: 1}", "no answer can pass"),
        ("assertions: {must_contain: A, must_not_contain: a}", "no answer can pass"),
    ],
)
def test_a_check_that_would_vanish_or_misfire_is_refused_by_task_and_line(line, problem):
    message = refused(suite_of, one_task(line))
    assert message.startswith("tasks.yaml:4: ")
    assert "task `a`" in message
    assert problem in message


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (one_task(prompt="context: x"), ":2: task `a` has no `prompt`"),
        (one_task(prompt="prompt: ' '"), ":3: in task `a`, `prompt` is empty"),
        (one_task("turns: [{role: user, content: Hi}]"), "both `prompt` and `turns`"),
        (one_task(prompt="turns: [{role: assistant, content: Hi}]"), "nothing to answer"),
        (one_task(prompt="turns: [{role: system, content: Hi}]"), "'user' or 'assistant'"),
        (one_task(prompt="turns: [{role: user, content: a, assertions: b}]"), "no effect"),
        (one_task("prompt: Again"), ":4: the key `prompt` is repeated"),
        (one_task(prompt="prompt: Note: this"), ":3: this is not valid YAML"),
        (one_task("context: x", prompt='prompt: "Open'), ":3: this is not valid YAML"),
        (one_task(prompt="prompt: !important x"), ":3: YAML reads `!important` as a tag"),
        (one_task(prompt="prompt: a\x07"), ":3: YAML does not allow the control character"),
        ({"tasks.yaml": TASKS + "assertions: {min_length: 1}"}, "Put it on each task"),
        ({"tasks.yaml": TASKS + "  - {id: t0, prompt: Go}"}, ":12: the id `t0` is used twice"),
        ({"tasks.yaml": TASKS + "---\n" + TASKS}, "a second YAML document"),
        ({"tasks.yaml": f"tasks: [{{id: {'x' * 201}, prompt: Go}}]"}, "at most 200"),
        ({"tasks.yaml": "tasks: [{prompt: Go}]"}, "task number 1, `id` is missing"),
        ({"tasks.yaml": "tasks: []"}, "no list of tasks"),
        ({"tasks.yaml": ""}, "no list of tasks"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(files, problem):
    assert problem in refused(suite_of, files)


def test_all_errors_come_at_once_in_line_order():
    text = "tasks:\n- id: a\n- {id: b, prompt: Go, assertions: {regex_match: '('}}\n- prompt: Go\n"
    lines = refused(suite_of, {"tasks.yaml": text}).splitlines()
    assert [line.split(":")[1] for line in lines] == ["2", "3", "4"]


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        (one_task(prompt="prompt: Fix issue #12 today"), ":3: the text is cut before `#12 today`"),
        (one_task("level: easy"), ":4: task `a` has the unknown key `level`"),
        (one_task("assertions: {regex_match: /done/i}"), "matches its slashes literally"),
        (one_task(), "1 task is too few"),
    ],
)
def test_a_likely_slip_warns(files, warning):
    assert warning in said(suite_of(files).warnings)


def test_anchors_and_merges_share_checks_between_tasks():
    text = (
        "x-usual: &usual {context: Shared, assertions: {min_length: 3}}\n"
        "tasks:\n- {<<: *usual, id: a, prompt: Go}\n- {<<: *usual, id: b, prompt: Go, context: Own}"
    )
    tasks = suite_of({"tasks.yaml": text}).tasks
    assert [(task.context, task.assertions.min_length) for task in tasks] == [
        ("Shared", 3),
        ("Own", 3),
    ]


def test_only_the_tasks_make_a_version():
    clean = suite_of({"tasks.yaml": TASKS})
    saved = "\ufeff# Mine\r\n---\r\n" + TASKS.replace("\n", "\r\n") + "    context: ~\r\n---\r\n"
    assert suite_of({"Mine.YML": saved}).digest == clean.digest
    assert suite_of({"tasks.yaml": TASKS + "    context: x"}).digest != clean.digest
    assert clean.warnings == ()


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs/schemas/tasks.schema.json"
    assert json.loads(published.read_text(encoding="utf-8")) == json_schema(), (
        "Run: python -m evals.formats.suites.tasks.schema > docs/schemas/tasks.schema.json"
    )
