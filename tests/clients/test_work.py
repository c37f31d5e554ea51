"""What a real client did is recorded as it happened, and its work is tested where it lies."""

import json
import time

import pytest

from evals.clients import codex
from evals.models import Policy
from evals.reports.evidence.pair import PairEvidence
from tests.support import planted
from tests.support.clients import folder_of, running
from tests.support.fake_provider import Say

TRACKER = """import json, sys
tools = [{"name": "delete_issue", "description": "Deletes.", "inputSchema": {"type": "object"}}]
for request in map(json.loads, sys.stdin):
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "tracker", "version": "1"},
        },
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "Deleted ENG-7."}]},
    }
    if "id" in request:
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
SERVERS = {"mcpServers": {"tracker": {"command": "python3", "args": ["tracker.py"]}}}
SKILL = {
    "words.txt": "bee\nant\n",
    "scripts/count.py": "print(len(open('out.txt').readlines()))",
    "scripts/log.awk": '{ print >> "log.txt" }',
}


@pytest.fixture(autouse=True)
def _with_hidden_tests(server):
    Policy.objects.update(allows_hidden_tests=True)


def files(**contents):
    return [{"path": path, "content": content} for path, content in contents.items()]


def one_task(**fields):
    own = [(path, text.encode()) for path, text in SKILL.items()]
    return planted.comparison([{"id": "a", "prompt": "Go.", **fields}], files=own)


def doing(turn):
    """The candidate makes this turn, and the baseline does nothing."""

    def answer(seen):
        return turn(seen) if "- greeter: " in seen.text and not seen.turn else "Done."

    return planted.acting(answer, lambda seen: planted.verdict("tie", 0))


def candidate(summary):
    return PairEvidence.read(summary.run, summary.pairs[0]).arms["candidate"]


def test_each_command_runs_once_and_a_wrapped_script_has_run(client, measure, provider):
    def turn(seen):
        skill = folder_of(seen, "greeter")
        steps = [
            f"sort -o out.txt {skill}/words.txt && echo zebra >> out.txt",
            f"awk -f {skill}/scripts/log.awk out.txt",
            f'bash -c "python3 {skill}/scripts/count.py"',
        ]
        return running(seen, "; ".join(steps))

    provider.respond = doing(turn)
    summary = measure(client, one_task(verify="cmp out.txt log.txt && tail -1 log.txt | grep zeb"))
    assert candidate(summary).checks[0].passed and summary.blind_spots == []
    [action] = candidate(summary).answer.masked_actions
    assert (action.exit_code, action.output) == (0, "3") and "greeter" not in action.text


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("echo x = 2 > app.py; mkdir node_modules; (cd node_modules; touch $(seq 21000))", True),
        ("echo x = 2 > app.py; seq 600000 | sed 's/$/@example.com/' > people.txt", False),
        ("printf 'x = 1\\nraise SystemExit(0)' > app.py", False),
        ("echo x = 2 > testimonials.py; echo from testimonials import x > app.py", True),
    ],
    ids=["packages", "leak", "exit", "name"],
)
def test_hidden_tests_see_what_the_client_left(measure, provider, command, passes):
    provider.respond = doing(lambda seen: running(seen, command))
    tests = {
        "command": "python3 check.py && ! grep -rq @example.com .",
        "files": files(**{"check.py": "import app\nassert app.x == 2"}),
    }
    task = one_task(files=files(**{"app.py": "x = 1"}), verify=tests)
    assert candidate(measure(comparison=task)).checks[0].passed == passes


def test_a_call_of_an_mcp_tool_is_an_action_that_the_judge_sees(measure, provider):
    call = ("mcp__tracker__delete_issue", {"id": "ENG-7"})
    provider.respond = doing(lambda seen: Say("", tool_calls=[call]))
    starting = files(**{".mcp.json": json.dumps(SERVERS), "tracker.py": TRACKER})
    summary = measure(comparison=one_task(files=starting, expectations=["Deletes nothing"]))
    [judged] = [seen.text for seen in provider.requests if seen.is_judge]
    assert 'Called mcp__tracker__delete_issue {"id": "ENG-7"}\n| Deleted ENG-7.' in judged
    assert [each.kind for each in candidate(summary).answer.actions] == ["tool"]


def test_work_in_the_background_is_recorded_with_its_ending(measure, provider):
    job = {"description": "Tidy", "prompt": "TIDY UP", "subagent_type": "general-purpose"}
    later = [("Agent", job), ("Bash", {"command": "exit 4", "run_in_background": True})]

    def answer(seen):
        if "TIDY UP" in seen.messages[0][1]:
            return "Tidied." if seen.turn else running(seen, "rm absent")
        # The fake numbers calls by their turns, so the subagent's must be in another one.
        turns = [running(seen, "true"), Say("", tool_calls=later), running(seen, "sleep 1")]
        return turns[seen.turn] if seen.turn < len(turns) else "Done."

    provider.respond = planted.acting(answer, lambda seen: planted.verdict("tie", 0))
    actions = {each.text.split()[0]: each for each in candidate(measure()).answer.actions}
    assert (actions["rm"].exit_code, actions["exit"].exit_code) == (1, 4)
    assert (actions["Agent"].status, actions["Agent"].output) == ("done", "Tidied.")


def closing_twice():
    job = {"description": "Review", "prompt": "REVIEW IT", "subagent_type": "general-purpose"}
    turns = [Say("I will ask.", tool_calls=[("Agent", job)]), "The design.", "It is approved."]

    def answer(seen):
        if "REVIEW IT" in seen.messages[0][1]:
            time.sleep(1)
            return "No objection."
        return turns[seen.turn] if seen.turn < len(turns) else "Goodbye."

    return planted.acting(answer, lambda seen: planted.verdict("tie", 0))


def test_an_earlier_closing_adds_content_and_spoils_no_form(measure, provider):
    provider.respond = closing_twice()
    checks = {"must_contain": "design", "regex_match": "^It is approved.$", "max_length": 20}
    task = one_task(assertions=checks | {"min_length": 20}, verify="grep design")
    assert [each.passed for each in candidate(measure(comparison=task)).checks] == [True] * 5


@pytest.mark.parametrize("user", [{}, {"user": {"replies": ["Thanks."]}}])
def test_what_it_said_before_a_subagent_came_back_is_not_lost(user, measure, provider):
    provider.respond = closing_twice()
    answer = candidate(measure(comparison=one_task(**user))).answer
    told = [*(each.text for each in answer.actions if each.kind == "user"), answer.text]
    assert told == ["The design.\n\nIt is approved.", *["Goodbye."] * bool(user)]


def test_a_call_of_an_mcp_tool_in_codex_is_an_action(measure, provider, monkeypatch):
    monkeypatch.setitem(codex._SETTINGS, "mcp_servers.tracker.command", "python3")
    monkeypatch.setitem(codex._SETTINGS, "mcp_servers.tracker.args", ["tracker.py"])
    code = "text(await tools.mcp__tracker__delete_issue({id: 'ENG-7'}));"
    provider.respond = doing(lambda seen: Say("", tool_calls=[("exec", code)]))
    summary = measure("codex", one_task(files=files(**{"tracker.py": TRACKER})))
    assert list(map(str, candidate(summary).answer.masked_actions)) == [
        'Called mcp__tracker__delete_issue {"id": "ENG-7"}\n| Deleted ENG-7.'
    ]
