"""`user` and `mocks` in a tasks.yaml."""

import json

import pytest

from evals.formats.editing import edited_suite
from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.skills.skill import read_skill
from evals.formats.suites.suite import read_suite

SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer", "minimum": 1, "enum": [1, 2]}, "v": {"const": "2"}},
    "additionalProperties": False,
}
LISTED = [{"name": "get.issue", "description": "Reads.", "inputSchema": SCHEMA}]


def suite_of(task="", top="", **files):
    text = f"{top}\ntasks:\n  - id: a\n    prompt: Go.\n    {task}\n"
    named = [(f"{name}.json", content.encode()) for name, content in files.items()]
    return read_suite(Bundle.from_uploads([("tasks.yaml", text.encode()), *named]))


def test_a_tasks_replies_come_before_the_suites_and_its_user_replaces_the_suites():
    top = "user: Knows all.\nmocks: {commands: {gh: {about: A repo., replies: [usual]}}}"
    own = "user: {replies: Yes.}\n    mocks: {commands: {gh: {replies: [{text: own, once: true}]}}}"
    [task] = suite_of(own, top).tasks
    assert (task.user.knows, task.user.replies) == ("", ("Yes.",))
    gh = task.mocks.commands["gh"]
    assert (gh.about, [each.text for each in gh.replies]) == ("A repo.", ["own", "usual"])


def test_numbers_in_a_schema_or_a_reply_stay_numbers_and_quoted_ones_text():
    tool = f"{{input_schema: {json.dumps(SCHEMA)}, replies: {{text: {{id: 7, v: '7', w: 1.10}}}}}}"
    [task] = suite_of(f"mocks: {{mcp: {{t: {{tools: {{get: {tool}}}}}}}}}").tasks
    read = task.mocks.mcp["t"].tools["get"]
    assert json.loads(read.input_schema) == SCHEMA
    assert read.replies[0].text == '{"id": 7, "v": "7", "w": 1.10}'


@pytest.mark.parametrize(
    "saved", [LISTED, {"tools": LISTED}, {"jsonrpc": "2.0", "id": 1, "result": {"tools": LISTED}}]
)
def test_a_servers_tools_come_from_its_list_and_are_kept_with_the_suite(saved):
    top = "mocks: {mcp: {t: {tools_file: tools.json, tools: {get.issue: {replies: [Here.]}}}}}"
    suite = suite_of(top=top, tools="\ufeff" + json.dumps(saved, indent=1).replace("\n", "\r\n"))
    tool = suite.tasks[0].mocks.mcp["t"].tools["get.issue"]
    assert (tool.description, json.loads(tool.input_schema)) == ("Reads.", SCHEMA)
    assert edited_suite(suite, {}).tasks == suite.tasks


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        ("user: {knows: A, replies: [B]}", "either `knows` or `replies`"),
        ("user: {max_turns: 3}", "either `knows` or `replies`"),
        ("user: {replies: [A], max_turns: 3}", "no effect on fixed replies"),
        ("user: {knows: A, max_turns: 0}", "user.max_turns"),
        ("user: {know: A}", "unknown key"),
        ("user:", "`user` is empty"),
        ("mock: {commands: {gh: {about: A}}}", "Did you mean `mocks`"),
        ("mocks: {gh: {about: A}}", "The keys are commands, mcp"),
        ("mocks: {commands: [gh]}", "key: value"),
        ("mocks: {commands: {gh: {}}}", "answers nothing"),
        ("mocks: {commands: {gh pr: {about: A}}}", "under a reply's `match`"),
        ("mocks: {commands: {../gh: {about: A}}}", "not the name of a command"),
        ("mocks: {commands: {git: {about: A}}}", "use `repository` or `setup`"),
        ("mocks: {commands: {gh: {replies: [{match: '('}]}}}", "does not compile"),
        ("mocks: {commands: {gh: {replies: [{error: true}]}}}", "exit_code"),
        ("mocks: {commands: {gh: {replies: [{exit_code: 256}]}}}", "255"),
        ("mocks: {commands: {gh: {replies: [A, B]}}}", "once: true"),
        ("mocks: {mcp: {t: {about: A}}}", "has no tool"),
        ("mocks: {mcp: {a.b: {tools: {x: }}}}", "not the name of a server"),
        ("mocks: {mcp: {t: {tools: {a.b: {}, a_b: {}}}}}", "both called"),
        (f"mocks: {{mcp: {{t: {{tools: {{{'x' * 60}: {{}}}}}}}}}}", "64 characters"),
        ("mocks: {mcp: {t: {tools: {x: {input_schema: {id: string}}}}}}", "type: object"),
        (
            "mocks: {mcp: {t: {tools: {x: {input_schema: {type: object, required: 1}}}}}}",
            "required",
        ),
        ("mocks: {mcp: {t: {tools_file: absent.json}}}", "was not found"),
        ("mocks: {mcp: {t: {tools_file: tools.json, tools: {got: {replies: A}}}}}", "lacks"),
        ("assertions: {called: x, did_not_call: x}", "requires and forbids"),
    ],
)
def test_a_malformed_user_or_mock_is_refused_at_its_line(task, problem):
    with pytest.raises(InputError) as refusal:
        suite_of(task, tools=json.dumps(LISTED))
    assert problem in str(refusal.value) and "tasks.yaml:5" in str(refusal.value)


@pytest.mark.parametrize("saved", ["{}", '{"tools": [{"description": "A"}]}', "[7]", "{tools"])
def test_a_faulty_list_of_tools_is_named(saved):
    with pytest.raises(InputError, match=r"tools\.json"):
        suite_of("mocks: {mcp: {t: {tools_file: tools.json}}}", tools=saved)


def test_a_list_of_tools_goes_with_its_suite_and_is_no_part_of_the_skill(tmp_path):
    (tmp_path / "SKILL.md").write_text("---\nname: s\ndescription: D.\n---\nHelp.")
    (tmp_path / "tools.json").write_text(json.dumps(LISTED))
    (tmp_path / "tasks.yaml").write_text(
        "tasks: [{id: a, prompt: Go., mocks: {mcp: {t: {tools_file: tools.json}}}}]"
    )
    assert read_suite(Bundle.from_path(tmp_path / "tasks.yaml")).tasks[0].mocks.mcp["t"].tools
    assert list(read_skill(Bundle.from_path(tmp_path)).files) == ["SKILL.md"]
