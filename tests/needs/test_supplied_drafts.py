"""A draft brings the user, the services and the history that its skill needs."""

import json

import pytest
from jsonschema import validate

from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from evals.formats.unmet_needs import Supplies
from evals.kinds.comparison.planning.request import Comparison
from evals.kinds.generation.draft import DraftSpec, read_draft
from evals.kinds.generation.plan import draft_request
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.providers.schemas import portable
from evals.services import Origin
from judges.assertions import Call
from judges.questions import UnusableReplyError
from tests.support import planted
from tests.support.runs import MODELS, evaluate, start_run, summary_of, work

RULE = "Open every note with the decision, then list each owner with a date and a next step."
BODIES = {
    "user": "Ask the user who it is for.",
    "services": "Call `mcp__tracker__get_issue` and `mcp__tracker__close`, then run `gh pr view`.",
    "history": "Read `git log`.",
}
EVERYTHING = "\n".join([*BODIES.values(), RULE])
ARGUMENT = {"name": "id", "type": "string", "required": True}
TOOL = {"name": "get_issue", "description": "Reads an issue.", "arguments": [ARGUMENT]}
SERVICES = [
    {"name": "tracker", "about": "Holds issues.", "tools": [TOOL]},
    {"name": "gh", "about": "Holds one repository.", "tools": []},
]


def commit(**changes):
    usual = {"branch": "fix/login", "message": "Mend it", "path": "a.py", "content": "x = 2\n"}
    return usual | {"tag": ""} | changes


TASK = {
    "id": "t",
    "prompt": "Close my issue.",
    "context": "",
    "files": [{"path": "a.py", "content": "x = 1\n"}],
    "expectations": ["Closes it"],
    "file_exists": [],
    "file_contains": [],
    "user_knows": "It is ENG-7.",
    "states": [{"name": "tracker", "about": "ENG-7 is open."}],
    "called": ["close", "gh pr create"],
    "commits": [commit()],
}


def skill(body=EVERYTHING):
    return read_skill(Bundle.from_uploads([("SKILL.md", planted.skill_text(body=body).encode())]))


def reply(*tasks, services=SERVICES):
    return json.dumps({"services": services, "tasks": [TASK | each for each in tasks or [{}]]})


def read(text, kind="auto"):
    return read_draft(DraftSpec.of("d", kind).for_skill(skill()), skill(), text)


def request_for(body):
    return draft_request(skill(body), DraftSpec.of("d", "auto"), Options(model=MODELS["model"]))


def test_a_faulty_reply_is_asked_for_again_and_the_draft_meets_every_need(
    transactional_db, provider
):
    replies = iter([reply(services=SERVICES[:1]), reply()])
    provider.respond = lambda seen: next(replies)
    run = start_run(request_for(EVERYTHING), Origin())
    work()
    suite = summary_of(run).draft.suite("d")
    [task] = suite.tasks
    assert Supplies(suite.tasks, suite.files).lacking_for(skill()) == []
    assert (task.user.knows, task.mocks.mcp["tracker"].about) == ("It is ENG-7.", "ENG-7 is open.")
    assert list(task.mocks.mcp["tracker"].tools) == ["get_issue", "close"]
    assert "tracker: an MCP server, with the tools get_issue, close" in provider.requests[0].text


@pytest.mark.parametrize(
    ("need", "fields"),
    [
        ("", []),
        ("user", ["user_knows"]),
        ("services", ["states", "called"]),
        ("history", ["commits"]),
    ],
)
def test_the_writer_is_asked_only_for_what_the_skill_needs(need, fields):
    plan = request_for(BODIES.get(need, "")).plan
    asked = portable(plan.reply_schema)["properties"]["tasks"]["items"]["required"]
    assert asked[7:] == fields
    added = ("user_knows", "states", "called", "commits")
    assert [each for each in added if f'"{each}"' in plan.instructions] == fields


def test_a_reply_that_follows_the_schema_as_providers_get_it_is_one_that_is_read():
    validate(json.loads(reply()), portable(request_for(EVERYTHING).plan.reply_schema))
    assert read(reply()).left_out == ()


def test_a_task_that_says_nothing_of_them_still_has_a_user_and_every_service():
    _, bare = read(reply({}, {"user_knows": "", "states": []})).suite("d").tasks
    assert bare.user.knows and sorted(bare.mocks.simulated) == ["gh", "tracker"]


def test_a_check_is_met_by_its_call_alone_and_one_for_no_mock_is_named():
    draft = read(reply({"called": ["close", "gh api a.b", "send_mail"]}))
    [task] = draft.suite("d").tasks
    calls = [
        Call("mcp__tracker__close", "{}", is_to_a_service=True),
        Call("mcp__tracker__close_all", '{"why": "close"}', is_to_a_service=True),
        Call("gh", "api a.b", is_to_a_service=True),
        Call("gh", "api axb", is_to_a_service=True),
    ]
    met = [
        [each for each in calls if each.matches(wanted, ())] for wanted in task.assertions.called
    ]
    assert met == [calls[:1], calls[2:3]] and "`send_mail`" in draft.left_out[0]


FAULTS = {
    "no commits": {"commits": []},
    "a path into git": {"commits": [commit(path=".git/hooks/pre-commit")]},
    "a path under a file": {"commits": [commit(path="a.py/b")]},
    "a command for a branch": {"commits": [commit(branch="a; touch x")]},
    "clashing branches": {"commits": [commit(branch="main/x")]},
    "a tag twice": {"commits": [commit(tag="v1"), commit(tag="v1")]},
    "a user who quotes the skill": {"user_knows": RULE},
    "a commit that does": {"commits": [commit(content=RULE)]},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_task_with_a_faulty_supply_is_left_out(fault):
    draft = read(reply(FAULTS[fault] | {"id": "bad"}, {}))
    assert [task.id for task in draft.suite("d").tasks] == ["t"] and "bad" in draft.left_out[0]


@pytest.mark.parametrize(
    "faulty", [reply({"user_knows": " "}), reply(services=[]), json.dumps({"tasks": [TASK]})]
)
def test_a_reply_that_leaves_a_need_unmet_is_unusable(faulty):
    with pytest.raises(UnusableReplyError):
        read(faulty)


@pytest.mark.parametrize(("kind", "notes"), [("chat", 1), ("coding", 4)])
def test_a_kind_that_has_no_place_for_a_need_says_so(kind, notes):
    left_out = read(reply(), kind).left_out
    assert len(left_out) == notes and any("git's history" in each for each in left_out)


def test_its_setup_makes_the_history_and_runs_none_of_the_models_text(
    transactional_db, provider, needs_bubblewrap
):
    odd = "it's $(touch ran) `touch ran` 100%s \\n"
    commits = [
        commit(branch="main", tag="v1.0"),
        commit(path="-src/my file.txt", content=odd, message=odd),
        commit(branch="main", path="", message="Later"),
        commit(message="Last"),
    ]
    reader = skill(BODIES["history"])
    spec = DraftSpec.of("d", "auto").for_skill(reader)
    suite = read_draft(spec, reader, reply({"commits": commits})).suite("d")
    look = "git log --format=%s v1.0..; git log -1 --format=%s main; cat ./-src/*; echo; ls"
    provider.respond = planted.calling(("run_command", {"command": look}))
    evaluate(Comparison(reader, suite), rules=Rules(allowed_commands=("shell",)), runs=1)
    told = next(seen.tool_results[0] for seen in provider.requests if seen.turn)
    assert told.splitlines()[1:] == ["Last", odd, "Later", odd, "-src", "a.py"]
