"""Vally's suites, as they are written and where they lie."""

import pytest
import yaml

from evals.formats.suites.suite import read_suite
from evals.formats.validate import validate
from judges.assertions import check
from judges.tasks import Assertions, FilePattern
from tests.formats.samples import SKILL, upload, write


def vally(*graders, top=(), **stimulus):
    listed = [{"type": kind, "config": config} for kind, config in graders]
    written = {"name": "a", "prompt": "Go", "graders": listed, **stimulus}
    return yaml.dump({"name": "suite", "defaults": {"runs": 5}, **dict(top), "stimuli": [written]})


def task_of(text, **files):
    (task,) = read_suite(upload({"eval.yaml": text, **files}), upload({"SKILL.md": SKILL})).tasks
    return task


@pytest.mark.parametrize(
    ("grader", "passes", "fails"),
    [
        (("output-contains", {"substring": "Plan"}), "PLAN", "pan"),
        (("output-contains", {"substring": "a.B", "case_sensitive": True}), "a.B", "a.b axB"),
        (("output-contains", {"substring": "Plan", "negate": True}), "pan", "plan"),
        (("output-not-matches", {"pattern": "(?i)fatal error"}), "fine", "FATAL error"),
        (("output-matches", {"pattern": "^Plan"}), "Plan", "plan"),
        (("completed", {}), "x", ""),
    ],
)
def test_a_check_on_text_passes_and_fails_as_in_vally(grader, passes, fails):
    task = task_of(vally(grader))
    results = [
        all(each.passed for each in check(task.assertions, text)) for text in (passes, fails)
    ]
    assert (results, task.not_honoured) == ([True, False], ())


SHELL = "(?i)^(bash|powershell|pwsh)$"


@pytest.mark.parametrize(
    ("graders", "meaning"),
    [
        (
            [("tool-calls", {"required": [{"name": SHELL, "command": "azd up"}]})],
            {"ran": ["azd up"]},
        ),
        ([("tool-calls", {"disallowed": ["^view$"]})], {"did_not_call": ["^read "]}),
        (
            [("skill-invocation", {"required": ["notes"], "disallowed": ["b"]})],
            {"loads_skill": True},
        ),
        ([("tool-call-count", {"max": 4})], {"max_tool_calls": 4}),
        (
            [("transcript-contains", {"substring": "a"})],
            {"must_contain": ["a"], "all_messages": True},
        ),
        (
            [
                ("file-not-matches", {"path": "*.js", "pattern": "a"}),
                ("file-exists", {"path": "*.js"}),
            ],
            {"file_exists": ["*.js"], "file_not_contains": [FilePattern(path="*.js", pattern="a")]},
        ),
    ],
)
def test_a_check_on_the_work_becomes_its_like(graders, meaning):
    task = task_of(vally(*graders))
    assert (task.assertions, task.not_honoured) == (Assertions(**meaning), ())


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (vally(("our-own", {"a": 1})), "the `our-own` grader"),
        (vally(("file-not-contains", {"path": "a", "value": "b"})), "where there is no such file"),
        (vally(("tool-calls", {"required": [{"name": "bash", "min_count": 2}]})), "count"),
        (vally(("tool-calls", {"sequence": ["bash", "view"]})), "`graders.config.sequence`"),
        (vally(("skill-invocation", {"required": ["other"]})), "the skill `other`"),
        (vally(environment="ci"), "the environment `ci`"),
        (vally(environment={"mcpServers": {"az": {"command": "npx"}}}), "`environment.mcpServers`"),
        (vally(attachments=["a.png"]), "`attachments`"),
    ],
)
def test_what_cannot_be_honoured_is_named(text, named):
    task = task_of(text)
    assert (len(task.not_honoured), task.assertions.count) == (1, 0)
    assert named in task.not_honoured[0]


def test_a_stimulus_brings_its_files_set_up_turns_and_simulated_tools():
    shared = {"commands": ["git init"], "env": {"CI": "1"}, "mcpServers": {"az": {"command": "x"}}}
    text = vally(
        top={"environment": shared},
        turns=["Go", "Go on"],
        agent_environment={"files": [{"src": "fixture/app", "dest": "."}], "commands": ["make"]},
        simulation={"tool_overrides": {"az-list": "None."}},
    )
    task = task_of(text, **{"fixture/app/a.py": "A"})
    assert (list(task.files), task.setup, task.env) == (["a.py"], ("git init", "make"), {"CI": "1"})
    assert (task.prompt, task.user.replies, task.not_honoured) == ("Go", ("Go on",), ())
    assert task.mocks.mcp["az"].tools["list"].replies[0].text == "None."


@pytest.mark.parametrize("folder", ["tests/kit/notes", "evals/kit/notes", "evals/notes"])
def test_all_of_a_skills_suites_in_one_folder_are_found(folder, tmp_path):
    suites = {f"{folder}/{name}": vally() for name in ("deep.eval.yaml", "routing-eval.yaml")}
    write(tmp_path, {".git/HEAD": "", "plugins/kit/skills/notes/SKILL.md": SKILL, **suites})
    found = validate(tmp_path / "plugins/kit/skills/notes")
    assert [task.id for task in found.suite.tasks] == ["deep: a", "routing: a"]
    assert len(validate(tmp_path / folder / "deep.eval.yaml").suite.tasks) == 1
