"""Other tools' suites load as they are, and every check keeps its meaning or is named."""

import json

import pytest
import yaml
from wcmatch import glob

from evals.formats.suites.suite import read_suite
from evals.kinds.comparison.planning.request import comparison_request, read_comparison
from evals.plans.options import Options
from evals.plans.rules import Rules
from judges import js_regex
from judges.assertions import check
from judges.tasks import Assertions, FilePattern
from tests.formats.samples import SKILL, refused, said, skill_of, suite_of, upload
from tests.support.models import MODELS

ALL = {"all_messages": True}


def dotnet(**scenario):
    return {"eval.yaml": yaml.dump({"scenarios": [{"name": "A", "prompt": "Go", **scenario}]})}


def waza(*graders, spec=(), **task):
    written = {"id": "a", "inputs": {"prompt": "Go"}, "graders": list(graders), **task}
    return {
        "eval.yaml": yaml.dump({"skill": "notes", "tasks": ["tasks/*.yaml"], **dict(spec)}),
        "tasks/a.yaml": yaml.dump(written),
    }


def plugin(body="", **grader):
    return {"a/prompt.md": "Go", "a/graders/g.md": f"---\n{yaml.dump(grader)}---\n{body}"}


def task_of(files):
    (task,) = read_suite(upload(files), upload({"SKILL.md": SKILL})).tasks
    return task


def asserting(kind, **operands):
    return dotnet(assertions=[{"type": kind, **operands}])


def grading(kind, **config):
    return waza({"type": kind, "name": "g", "config": config})


@pytest.mark.parametrize(
    ("files", "passes", "fails"),
    [
        (asserting("output_contains", value="Inputs"), "INPUTS", "input"),
        (asserting("output_not_contains", value="Inputs"), "input", "inputs"),
        (asserting("output_matches", pattern="do[n$]e$"), "DONE\n", "done\nnot"),
        (asserting("exit_success"), "x", ""),
        (grading("text", contains=["Plan"], description="A label"), "PLAN", "pan"),
        (grading("text", contains_cs=["a.B"]), "a.B", "a.b axB"),
        (grading("text", regex_match=["^Plan"]), "Plan", "plan\nPlan"),
        (grading("code", assertions=["len(output) > 2 and len(output) < 4"]), "abc", "ab"),
        (grading("code", assertions=["'X' in output or 'two' in output.lower()"]), "TWO", "x"),
        (waza(expected={"output_contains_any": ["a+", "b"]}), "A+", "a"),
        (plugin(type="regex", pattern="^plan"), "plan", "Plan"),
        (plugin("^plan", type="regex", flags="im"), "A\nPlan", "a plan"),
        (plugin(type="regex", pattern="^- ", flags="m", match="count:2"), "- a\n- b", "- \n" * 3),
    ],
)
def test_a_check_on_text_passes_and_fails_as_in_its_own_tool(files, passes, fails):
    task = task_of(files)
    on_text = task.assertions.model_copy(update={"loads_skill": None})
    assert all(each.passed for each in check(on_text, passes))
    assert not all(each.passed for each in check(on_text, fails))
    assert task.not_honoured == ()


@pytest.mark.parametrize(
    ("files", "meaning"),
    [
        (
            dotnet(expect_tools=["bash"], expect_activation=False),
            {"ran": [r"\S"], "loads_skill": False},
        ),
        (grading("text", regex_not_match=["(?i)oops"]), {"regex_not_match": ["(?i)oops"], **ALL}),
        (grading("code", assertions=["'a' not in output"]), {"regex_not_match": ["a"], **ALL}),
        (
            dotnet(reject_tools=["edit"], max_turns=3),
            {"did_not_call": ["^edit "], "max_turns": 3, "loads_skill": True},
        ),
        (waza(expected={"behavior": {"max_tool_calls": 5}}), {"max_tool_calls": 5}),
        (
            grading(
                "tool_constraint", expect_tools=[{"tool": "bash", "command_pattern": "azd up"}]
            ),
            {"ran": ["(?i)azd up"]},
        ),
        (
            plugin(type="tool_used", tool="Read", input_match=r"a\.md"),
            {"called": [r"^read .*?(?:a\.md)"]},
        ),
        (grading("behavior", forbidden_tools=["bash"]), {"did_not_run": [r"\S"]}),
        (grading("skill_invocation", required_skills=["notes"]), {"loads_skill": True}),
        (
            grading(
                "file",
                must_not_exist=["tmp"],
                content_patterns=[{"path": "a.md", "must_match": "A"}],
            ),
            {
                "file_absent": ["tmp{,/**}"],
                "file_exists": ["a.md"],
                "file_contains": [FilePattern(path="a.md", pattern="A")],
            },
        ),
        (
            grading("diff", expected_files=[{"path": "a.py", "contains": ["- old()"]}]),
            {
                "file_exists": ["a.py"],
                "file_not_contains": [FilePattern(path="a.py", pattern=r"old\(\)")],
            },
        ),
        (plugin(type="file_exists", path="*.md", exists=False), {"file_absent": ["*.md"]}),
        (plugin(type="tool_used", tool="Skill", min=0, max=0, arm="both"), {"loads_skill": False}),
        (plugin(type="tool_used", tool="Skill", input_match='"kit:notes"'), {"loads_skill": True}),
        (
            plugin(
                type="tool_used",
                tool="Bash",
                input_match=r'"command"\s*:\s*"git push',
                min=0,
                max=0,
            ),
            {"did_not_run": ["^git push"]},
        ),
        (
            plugin(
                type="regex",
                pattern="x",
                match="not_contains",
                target={"source": "file", "path": "a"},
            ),
            {"file_not_contains": [FilePattern(path="a", pattern="x")]},
        ),
    ],
)
def test_a_check_on_the_work_becomes_its_like(files, meaning):
    task = task_of(files)
    assert (task.assertions, task.not_honoured) == (Assertions(**meaning), ())


def test_dotnet_ignores_the_case_of_a_path_but_not_of_a_files_text():
    task = task_of(asserting("file_contains", path="**/*.cs", value="Run("))
    (each,) = task.assertions.file_contains
    assert glob.globmatch("src/A.CS", each.path, flags=glob.GLOBSTAR | glob.CASE)
    assert [js_regex.found(each.pattern, text) for text in ("Run()", "run()")] == [True, False]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (dotnet(expect_tools=["web_fetch"]), "the tool `web_fetch` is used"),
        (dotnet(max_tokens=3), "`max_tokens`"),
        (dotnet(rubrics=["Is brief"]), "`rubrics`"),
        (asserting("output_matches", pattern="[a-z-[aeiou]]"), "whose sets JavaScript lacks"),
        (asserting("output_matches", pattern=r"\bété\b"), "whose words are not ASCII"),
        (grading("text", regex_match=["[[:alpha:]]"]), "whose sets JavaScript lacks"),
        (grading("text", regex_match=[r"\Qa.b\E"]), "is not a JavaScript escape"),
        (grading("text", contians=["a"]), "`graders.config.contians`"),
        (grading("json_schema", schema={"a": 1}), "the `json_schema` grader `g`"),
        (grading("code", assertions=["len(errors) == 0"]), "the assertion `len(errors) == 0`"),
        (grading("skill_invocation", required_skills=["other"]), "the skill `other`"),
        (waza(expected={"behavior": {"max_tokens": 5}}), "`expected.behavior.max_tokens`"),
        (waza(spec={"hooks": {"before_task": ["make"]}}), "`hooks` of eval.yaml"),
        (plugin(type="tool_order", before="Read", after="Edit"), "of the type `tool_order`"),
        (plugin(type="tool_used", tool="Bash", min=2), "counts calls"),
        (plugin(type="tool_used", tool="Bash", input_match='"timeout":'), "the JSON of a call"),
        (plugin(type="tool_used", tool="Skill", input_match="notes:other"), "another skill"),
        (plugin(type="regex", pattern="a", target="trace"), "searches `trace`"),
        (plugin(type="regex", pattern="a", arm="with-only"), "is for one arm only"),
        (
            plugin("Fine", type="llm") | {"a/case.yaml": "context: {history_file: h}"},
            "history_file",
        ),
        (plugin("Fine", type="llm") | {"mocks/jira/add.md": "{{input.id}}"}, "placeholders"),
    ],
)
def test_what_cannot_be_honoured_is_named(files, named):
    task = task_of(files)
    (what,) = task.not_honoured
    assert named in what
    assert task.assertions.count == 0


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        (asserting("output_rhymes"), "eval.yaml:3: in scenario number 1, `assertions[0].type`"),
        (asserting("file_contains", path="a"), "Give it `path` and `value`"),
        (dotnet(setup={"files": [{"path": "a", "source": "../../x"}]}), "leaves the suite"),
        (dotnet(setup={"files": [{"path": "a", "source": "eval.yaml"}]}), "holds answers"),
        (waza(inputs={"prompt": "Go", "files": ["gone.py"]}), "`fixtures/gone.py`, which was not"),
        (
            waza(context_dir="tasks", inputs={"prompt": "Go", "files": ["a.yaml"]}),
            "no answer may see",
        ),
        (waza(spec={"tasks": ["cases/*.yaml"]}), "no task file matches `cases/*.yaml`"),
        (waza(spec={"tasks_from": "a.csv"}), "tasks from a CSV file are not read"),
        (waza(enabled=False), "no task that is enabled"),
        (plugin(type="vibes"), "graders/g.md:2: `type` is not valid"),
        (plugin(type="llm"), "has no criteria"),
        ({"promptfooconfig.yaml": "prompts: [a]\ntests: []", "a.txt": ""}, "promptfoo's format"),
        ({"t.yaml": "- {vars: {a: b}, assert: [{type: contains}]}"}, "promptfoo's format"),
    ],
)
def test_a_faulty_or_unread_suite_is_refused_with_the_cause(files, problem):
    assert problem in refused(suite_of, files)


def test_a_promptfoo_file_in_a_skill_is_named_and_kept_from_the_model():
    skill = skill_of({"SKILL.md": SKILL, "promptfooconfig.yaml": "tests: []"})
    assert list(skill.files) == ["SKILL.md"]
    assert "promptfoo's format, which skilleval does not read" in said(skill.warnings)


def test_a_check_that_the_skills_own_script_ran_is_made_but_not_counted():
    cases = plugin(type="tool_used", tool="Bash", input_match=r"tidy\.py")
    cases["a/graders/h.md"] = "---\ntype: tool_used\ntool: Bash\ninput_match: pytest\n---"
    skill = upload({"SKILL.md": SKILL, "scripts/tidy.py": ""})
    comparison = read_comparison(skill, suite=upload(cases))
    plan = comparison_request(comparison, Options(**MODELS), Rules()).plan
    assert plan.tasks[0].assertions.ran == (r"tidy\.py", "pytest")
    assert plan.checker.uncounted == {"a": (r"tidy\.py",)}


def test_a_judges_criteria_keep_their_weights():
    listed = {"graders": [{"name": "first", "type": "llm", "criteria": "Is kind"}]}
    task = task_of(plugin("Is brief", type="llm", weight=3) | {"a/case.yaml": json.dumps(listed)})
    marks = [(each.label, each.max_score) for each in task.rubric.dimensions]
    assert marks == [("Is kind", 25), ("Is brief", 75)]


def test_wazas_shared_graders_apply_to_every_task():
    shared = {"graders": [{"type": "prompt", "config": {"prompt": "Pass if it is brief."}}]}
    files = waza(spec=shared) | {"tasks/b.yaml": "id: b\ninputs: {prompt: Go}"}
    criteria = [task.rubric.dimensions[0].label for task in suite_of(files).tasks]
    assert criteria == ["Pass if it is brief."] * 2


INLINE = {"path": "b.txt", "content": "null\x85 #1\n\n"}


@pytest.mark.parametrize(
    "files",
    [
        dotnet(setup={"copy_test_files": True, "files": [INLINE]}) | {"in/a.txt": "A"},
        waza(inputs={"prompt": "Go", "files": [{"path": "in/a.txt"}, INLINE]})
        | {"fixtures/in/a.txt": "A"},
        plugin("Fine", type="llm")
        | {
            "README.md": "",
            "a/case.yaml": "context: {add_dirs: [.]}",
            "a/in/a.txt": "A",
            "a/b.txt": INLINE["content"],
        },
    ],
)
def test_a_task_starts_with_its_fixtures_and_no_checks_and_is_stored_whole(files):
    suite = suite_of(files)
    starting = {name: suite.files[path].decode() for name, path in suite.tasks[0].files.items()}
    assert starting == {"in/a.txt": "A", "b.txt": INLINE["content"]}
    assert suite_of(suite.files).tasks == suite.tasks


def test_wazas_fixture_is_the_workspace_and_its_follow_ups_are_the_users_replies():
    inputs = {"prompt": "Go", "context": {"fixture": "fixtures/shop"}, "follow_up_prompts": ["On"]}
    task = task_of(waza(inputs=inputs) | {"fixtures/shop/src/a.py": "A"})
    assert (list(task.files), task.user.replies, task.not_honoured) == (["src/a.py"], ("On",), ())


def test_a_plugins_case_brings_its_scaffold_and_its_mocks():
    files = plugin(type="tool_used", tool="mcp__plugin_kit_jira__add") | {
        "a/case.yaml": "context: {scaffold_script: s.sh}",
        "a/s.sh": "git init",
        "mocks/jira/add.md": "Shared.",
        "a/mocks/jira/add.md": "---\nerror: true\n---\nFull.",
        "mocks/jira/find.md": "---\ntype: agent\n---\nOne issue is open.",
    }
    task = task_of(files)
    jira = task.mocks.mcp["jira"]
    assert (task.setup, task.assertions.called) == (("git init",), ("^mcp__jira__add ",))
    assert [(each.text, each.exit_code) for each in jira.tools["add"].replies] == [("Full.", 1)]
    assert ("One issue is open." in jira.about, task.not_honoured) == (True, ())
