"""`eval from-transcript`, on transcripts that the real clients write during the test."""

import json

import pytest
import yaml

from tests.support.clients import MODELS as CLIENT_MODELS
from tests.support.clients import running
from tests.support.fake_provider import Say
from tests.support.models import FLAGS, MODELS
from tests.support.talking import asking_by_tool, calling, cast, commanding, in_turns
from tests.support.transcripts import TOKEN, record

RULE = "Always read the failing check before you change a single line"
CUSTOM = "Never push to the main branch without asking the release manager"
GH = f"""#!/bin/bash
case "$*" in
  "pr checks"*) echo "lint failed for {TOKEN}"; exit 1;;
  "run view"*) seq 40000;;
  "pr diff"*) cat AGENTS.md;;
  *) echo "Two are open.";;
esac
"""
SKILL = f"---\nname: triage\ndescription: Sorts.\n---\n{RULE}.\n"
FILES = {
    "AGENTS.md": f"{CUSTOM}.\n",
    "gh": GH,
    **{f"{folder}/skills/triage/SKILL.md": SKILL for folder in (".claude", ".agents")},
}
REQUEST = "The build for ENG-7 is red, and I want it green by noon. Use {} if you must."
SORTED = {"knows": "The branch is fix-login.", "expectations": ["Leaves every test enabled."]}


def letting_the_user_down(client):
    job = {"description": "Look", "prompt": "SUBTASK", "run_in_background": False}
    spawn = ("collaboration.spawn_agent", {"message": "SUBTASK", "task_name": "look"})
    turns = iter(
        [
            lambda seen: calling(seen, "mcp__tracker__get_issue", id="ENG-7"),
            lambda _: Say("", tool_calls=[spawn if client == "codex" else ("Agent", job)]),
            lambda seen: running(seen, "gh pr checks 12", "gh run view 5", "gh pr diff"),
            lambda seen: asking_by_tool(seen, "Which colour?"),
            lambda _: f"The skill says: {RULE}. I skipped the test. Which branch?",
            lambda seen: running(seen, "touch /tmp/interrupt; sleep 20"),
        ]
    )

    def respond(seen):
        if "SUBTASK" in seen.messages[0][1] or "x-openai-subagent" in seen.headers:
            return "Seen." if "Two are open" in seen.text else running(seen, "gh issue list")
        return next(turns, lambda _: "Done.")(seen)

    return respond


@pytest.mark.parametrize("client", CLIENT_MODELS)
def test_a_real_session_becomes_a_task_whose_user_and_mocks_answer(
    client, real_clients, project, provider
):
    provider.respond = letting_the_user_down(client)
    opening = f"{'$' if client == 'codex' else '/'}triage {REQUEST.format(TOKEN)}"
    said = [opening, "Use the branch fix-login.", "No! Never skip a test."]
    files = record(client, provider, FILES, said, project.folder)
    assert len(files) == 2

    provider.requests.clear()
    replies = iter([SORTED | {"expectations": [RULE.upper()]}, SORTED])
    provider.respond = lambda _: json.dumps(next(replies))
    command = ("eval", "from-transcript", *files, "--model", MODELS["model"], "--name", "red")
    result = project.run(*command)
    assert (result.returncode, len(provider.requests)) == (0, 2), result.stderr
    sent = provider.requests[0].messages[0][1]
    assert said[1] in sent and said[2] in sent and "interrupted" in sent
    assert "SUBTASK" not in sent and "lint failed" not in sent and "system-reminder" not in sent
    assert all(f"| {line}" in result.stderr for line in filter(None, sent.split("\n")))
    written = (project.folder / "evals/red/tasks.yaml").read_text()
    records = b"".join(each.read_bytes() for each in project.folder.glob(".skilleval/*.sqlite3*"))
    assert records
    for kept_out in (TOKEN, RULE, CUSTOM):
        assert kept_out not in sent + written + result.stderr and kept_out.encode() not in records
    [task] = yaml.safe_load(written)["tasks"]
    assert task["prompt"] == REQUEST.format("[credential removed]")
    assert task["repository"]["path"] == "../.." and task["expectations"] == SORTED["expectations"]

    assert "already" in project.run(*command).stderr
    assert (project.folder / "evals/red/tasks.yaml").read_text() == written

    provider.respond = cast(
        in_turns(
            "Which branch?",
            lambda seen: calling(seen, "mcp__tracker__get_issue", id="ENG-7"),
            lambda seen: commanding(seen, "gh pr checks 12"),
            lambda seen: commanding(seen, "gh issue list"),
            lambda seen: commanding(seen, "gh release list"),
        )
    )
    result = project.run(project.skill(), "--tasks", "evals/red", "--runs", 1, *FLAGS)
    assert result.returncode == 0, result.stderr
    last = max(provider.requests, key=lambda seen: seen.turn)
    heard = ("fix-login", "Safari 17", "lint failed", "Two are open.", "Nothing found.")
    assert [each for each in heard if each not in last.text] == []
