"""What is taken from a transcript's lines, what is left, and who is asked first."""

import json
import os
import pty
from pathlib import Path

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.suites.suite import read_suite
from evals.formats.suites.tasks.appending import with_tasks
from evals.formats.transcripts.reading import read_sessions
from evals.formats.transcripts.session import Called, Ran, Read, Said, Session
from evals.kinds.generation.from_transcript.conversation import Conversation
from evals.runners.counterparts.services import ServiceCall, Services
from tests.support.library import Repository
from tests.support.models import MODELS
from tests.support.transcripts import TOKEN

RULE = "Always read the failing check before you change a single line"


def line(content, kind="user", **more):
    return {
        "parentUuid": None,
        "sessionId": "s1",
        "type": kind,
        "message": {"content": content},
    } | more


def written(folder, *lines, end=b""):
    path = folder / "session.jsonl"
    path.write_bytes("".join(json.dumps(each) + "\n" for each in lines).encode() + end)
    return path


def conversation(*events, request="Fix the build, please.", **facts):
    session = Session("codex", "a.jsonl", "s1", events=[Said("user", request), *events], **facts)
    return Conversation.of(session, Path("evals/a"))


def services_of(*events):
    text = with_tasks("", [conversation(*events).entry], "tasks.yaml")
    [task] = read_suite(Bundle({"tasks.yaml": text.encode()})).tasks
    return Services(task.mocks, None)


def test_only_what_a_person_typed_is_the_users(tmp_path):
    call = {"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": "a.py"}}
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Keep the API."}
    path = written(
        tmp_path,
        {"type": "not-yet-invented"},
        line("<command-name>/model</command-name>\n<command-args>sonnet</command-args>"),
        line("<local-command-stdout>Set model</local-command-stdout>"),
        line('<pasted_content id="a">\nFix it.\n</pasted_content id="a">', uuid="1"),
        line("Fix it.", uuid="1"),
        {"type": "attachment", "attachment": queued},
        line("A subagent has finished.", origin={"kind": "task-notification"}),
        line("<bash-input>ls</bash-input>"),
        line("This session is being continued.", isCompactSummary=True),
        line([call], "assistant"),
        line([{"type": "tool_result", "tool_use_id": "1"}], userFeedback="Use b.py."),
        line("Thanks.\n<system-reminder>Be brief.</system-reminder>"),
        line(7),
        end='{"type": "user", "message": "é'.encode()[:-1],
    )
    [session], _ = read_sessions([path])
    said = [each.text for each in session.events if isinstance(each, Said)]
    assert said == ["Fix it.", "Keep the API.", "Use b.py.", "Thanks."]


@pytest.mark.parametrize(
    ("lines", "end", "message"),
    [
        ([], b"", "session.jsonl: this is no transcript"),
        ([{"role": "user"}], b"", "session.jsonl: this is no transcript"),
        ([], b"# Notes\nMore\n", "session.jsonl:1: the line is not one JSON value. Give a .jsonl"),
        ([line("Hi")], b"\xff\n{}", "session.jsonl:2: the line is not UTF-8 text. Delete it"),
        ([line("Hi")], b"[" * 100_000 + b"\n{}", "session.jsonl:2: the line is not one JSON"),
    ],
    ids=["empty", "other", "prose", "bytes", "deep"],
)
def test_a_faulty_file_is_named_with_its_line(tmp_path, lines, end, message):
    with pytest.raises(InputError, match=message):
        read_sessions([written(tmp_path, *lines, end=end)])


def test_a_subagents_transcript_is_no_task_by_itself(tmp_path):
    sessions, [warning] = read_sessions([written(tmp_path, line("Look.", isSidechain=True))])
    assert not sessions and "subagent" in warning.problem


def test_a_call_of_a_skill_with_few_words_keeps_its_name_as_words():
    session = Session("codex", "a", "s1", events=[Said("user", "12", "team:review-pr")])
    assert Conversation.of(session, Path("evals/a")).entry["prompt"] == "Review pr 12"


@pytest.mark.parametrize(
    "loading",
    [
        Ran("cd .agents/skills/triage && sed -n 1,99p notes.txt", RULE, 0),
        Read("/app/CLAUDE.md", RULE.replace("check ", "check\n2\t")),
    ],
)
def test_instructions_that_a_tool_read_reach_no_task(loading):
    found = conversation(loading, Said("user", f"It says: {RULE}!"), request=f"Fix it. {RULE}.")
    assert found.entry["prompt"] == "Fix it. [instructions left out]."
    assert "failing" not in found.material and "quotes a skill" in found.warnings[-1]


def test_a_credential_is_removed_before_a_reply_is_cut_and_wherever_else_it_stands():
    found = conversation(
        Ran("cat .env", "DB_PASSWORD=tiger-Lily77\n", 0),
        Ran(f"gh api /user?t={TOKEN}", f"{'x ' * 1990}{TOKEN}{' y' * 9000}", 0),
        Ran("kubectl -n $SPACE get secret db -o yaml", "url: b3BhcXVl", 0),
        Said("user", "Try tiger-Lily77 then."),
    )
    everything = json.dumps(found.entry) + found.material
    assert not any(each in everything for each in ("ghp_", "Lily", "b3BhcXVl"))


def test_a_repeated_call_gets_its_replies_in_order_and_long_arguments_may_differ():
    services = services_of(
        Ran("gh pr checks 1", "Red.", 1),
        Ran("gh pr checks 1", "Red.", 1),
        Ran("gh pr checks --title \"$(cat <<'E'\nA b\nE\n)\"", "Made.", 0),
        Ran("cd app && gh pr checks 1 2>&1 | tail -5", "Green.", 0),
        Called("my tracker", "get", {"id": 1, "note": "long " * 20}, "One.", False),
        Called("my tracker", "get", {"id": 12}, "Gone.", True),
    )
    calls = [ServiceCall(service="gh", arguments=f"pr checks {e}") for e in (1, 1, 1, "--title C")]
    calls += [
        ServiceCall(service="my_tracker", tool="get", arguments=f'{{"id": {n}}}') for n in (12, 1)
    ]
    replies = [(each.text, each.exit_code) for each in map(services.reply_to, calls)]
    assert replies == [("Red.", 1), *[("Green.", 0)] * 2, ("Made.", 0), ("Gone.", 1), ("One.", 0)]


@pytest.mark.parametrize("command", ["gh pr list | jq length", "ls; gh pr list", "gh pr list > a"])
def test_what_another_program_printed_is_not_a_services_reply(command):
    mock = services_of(Ran(command, "3", 0)).mocks.commands["gh"]
    assert mock.about and not mock.replies


def test_a_repository_is_named_only_as_a_suite_can_load_it(tmp_path, monkeypatch):
    app = Repository(tmp_path / "app")
    app.commit({"web/a.py": ""})
    head = app.git("rev-parse", "HEAD").strip()
    facts = {"folder": str(app.folder / "web"), "commit": head, "request": f"See {app.folder}/web."}
    monkeypatch.chdir(tmp_path)
    entry = conversation(**facts).entry
    assert entry["repository"] == {"path": "../../app", "ref": head}
    assert (entry["prompt"], entry["context"]) == ("See web.", "The user is in the folder web.")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    public = conversation(**facts, remote="https://example.com/a.git")
    assert public.entry["repository"]["url"] and "--allow-host example.com" in public.warnings[0]
    private = conversation(**facts, remote="https://me:pw@example.com/a.git")
    assert "repository" not in private.entry and head[:12] in private.entry["not_honoured"][0]


@pytest.mark.parametrize(("reply", "calls"), [(b"y\n", 1), (b"\n", 0), (None, 0)])
def test_nothing_is_sent_or_stored_until_a_person_agrees(project, provider, reply, calls):
    provider.respond = lambda _: json.dumps({"knows": "", "expectations": ["Is blue."]})
    path = written(project.folder, line("Paint it."), line("No, \x1b]0;blue."))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, reply or b"")
    command = ("eval", "from-transcript", path, "--model", MODELS["model"])
    result = project.run(*command, stdin=terminal) if reply else project.run(*command, "--cost")
    os.close(keyboard), os.close(terminal)
    assert f"sent to {MODELS['model']} at 127.0.0.1:" in result.stderr
    assert "\x1b" not in result.stderr
    assert (result.returncode, len(provider.requests)) == (0, calls)
    assert len(list(project.folder.iterdir())) == 1 + 2 * calls


def test_a_lone_request_is_sent_to_nobody(project, provider):
    path = written(project.folder, line("Paint it."))
    report = project.report("eval", "from-transcript", path, "--model", MODELS["model"])
    assert (report["taskIds"], provider.requests) == (["claude-code-s1"], [])
