"""What only an answer's actions show that it was denied."""

import pytest

from evals.evidence.actions import Action, Status
from evals.evidence.activity import activity_of
from evals.evidence.denials import lost_between_commands
from tests.support import planted
from tests.support.every_runner import measure
from tests.support.fake_provider import Say
from tests.support.talking import cast, commanding, has_the_skill, in_turns, runner_of

__all__ = ["measure"]
SKILL = {"greeter/SKILL.md": b"", "greeter/a.py": b""}
GONE = "cat: /tmp/a.log: No such file or directory"
REFUSED = "curl: (7) Failed to connect to localhost port 80"


def ran(text, output="", exit_code=0):
    return Action(
        kind="command", text=text, status=Status.EXITED, exit_code=exit_code, output=output
    )


def loading(name):
    def turn(seen):
        if runner_of(seen) == "codex":
            return commanding(seen, f"cat ~/.agents/skills/{name}/SKILL.md")
        return Say("", tool_calls=[("Skill", {"skill": name})])

    return turn


@pytest.mark.parametrize("runner", ["agent", "claude-code", "codex"])
def test_another_skill_is_missed_only_if_the_skill_names_it(runner, measure, provider):
    provider.respond = cast(in_turns(*map(loading, ["greeter", "plan", "writing", "invented"])))
    body = "As greeter, use the skills `plan` and writing."
    [spot] = measure(runner, planted.comparison(1, body=body)).blind_spots
    assert spot.detail == "The skill asks for plan, writing, which was not there."


def test_no_verdict_stands_against_an_arm_whose_file_in_tmp_was_taken(
    measure, provider, needs_bubblewrap
):
    def answer(seen):
        turns = ["echo QUALITY 3 > /tmp/a.log", "cat /tmp/a.log"]
        if not has_the_skill(seen):
            return "An answer of QUALITY 3."
        return commanding(seen, turns[seen.turn]) if seen.turn < 2 else "Lost. QUALITY 0."

    provider.respond = cast(answer, judge=planted.judgement)
    summary = measure("agent", planted.comparison(8), allow=("shell",))
    [spot] = summary.blind_spots
    assert (summary.verdict, spot.kind) == ("unproven", "lost-between-commands")


@pytest.mark.parametrize(
    ("commands", "instructions", "is_lost"),
    [
        ([ran("cat /tmp/a.log", GONE)], "Use /tmp.", False),
        ([ran("x > /tmp/a.log"), ran("cat /tmp/a.log", GONE), ran("x")], "", False),
        ([ran("x > /tmp/a.log"), ran("cat /tmp/a.log", GONE), ran("x")], "Use /tmp.", True),
        ([ran("serve &"), ran("curl localhost", REFUSED)], "", True),
        ([ran("serve &"), ran("curl localhost", REFUSED), ran("serve & curl")], "", False),
        ([ran("bash /skills/a/start.sh"), ran("curl localhost", REFUSED), ran("x")], "", True),
        ([ran("bash /skills/a/start.sh"), ran("cat ci.log", REFUSED)], "", False),
        ([ran("python /skills/a/observe.py"), ran("curl localhost", REFUSED)], "", False),
        ([ran("serve &"), ran("serve & curl localhost", REFUSED)], "", False),
        ([ran("serve &"), ran("kill 12", "bash: kill: (12) - No such process")], "", False),
        ([ran("x > /tmp/a.log"), ran("rm /tmp/a.log", f"rm{GONE[3:]}")], "", False),
        ([ran("x > /tmp/a.log"), ran("cat /tmp/a.log; rm /tmp/a.log", GONE)], "", True),
        ([ran("x > /tmp/a.log; rm /tmp/a.log"), ran("ls /tmp/a.log", GONE)], "", False),
        ([ran("rm -f /tmp/a.log; x > /tmp/a.log"), ran("cat /tmp/a.log", GONE)], "", True),
        ([ran("cp a /tmp/a.log && x", exit_code=1), ran("cat /tmp/a.log", GONE)], "", True),
        ([ran("python /skills/a/runserver.py"), ran("curl localhost", REFUSED)], "", True),
        ([ran("ls /tmp/a.log; ls", GONE), ran("cat /tmp/a.log", GONE)], "", False),
        ([ran("x --out /tmp/a.log"), ran("cat /tmp/a.log", GONE)], "", True),
        ([ran("x --out /tmp/a.log", exit_code=2), ran("cat /tmp/a.log", GONE)], "", False),
        ([ran("pytest > /tmp/a.log", exit_code=1), ran("cat /tmp/a.log", GONE)], "", True),
    ],
)
def test_what_an_agent_did_without_was_not_denied(commands, instructions, is_lost):
    assert bool(lost_between_commands(commands, instructions)) == is_lost


@pytest.mark.parametrize(
    ("output", "has_run"),
    [
        ("main.c:3: error: it is what the script found", True),
        ("usage: a.py [-h]\na.py: error: unrecognized arguments: --x", False),
        ("bash: line 1: /skills/greeter/a.py: Permission denied", False),
        ("SyntaxError: invalid syntax", False),
    ],
)
def test_a_pipe_does_not_hide_that_a_script_never_began(output, has_run):
    command = ran("/skills/greeter/a.py --x 2>&1 | head", output)
    assert bool(activity_of([command], SKILL, "", ()).scripts_run) == has_run


def test_a_script_whose_exit_code_is_known_may_print_what_looks_like_a_crash():
    command = ran("cd app && /skills/greeter/a.py", "Node.js v20.11.0\nSyntaxError: in b.py")
    assert activity_of([command], SKILL, "", ()).scripts_run
