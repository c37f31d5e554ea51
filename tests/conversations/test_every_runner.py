"""Chat, our agent and both real clients are given the same user and the same services."""

import pytest

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from skilleval_web.resources import EXAMPLES
from tests.support.runs import as_json
from tests.support.talking import (
    asking_by_tool,
    blocks_of,
    calling,
    cast,
    commanding,
    filing_bugs,
    in_turns,
    is_for_the_user,
    replying,
)

EXAMPLE = EXAMPLES / "bug-report"
GET = "mcp__tracker__get_issue"
REPLIES = [
    {"match": "ENG-7", "text": "Try again later.", "error": True, "once": True},
    {"match": "ENG-7", "text": "Login fails on Safari."},
]
TRACKER = {"tracker": {"about": "It is small.", "tools": {"get_issue": {"replies": REPLIES}}}}
GH = {"gh": {"replies": [{"match": "pr checks", "text": "lint failed", "exit_code": 3}]}}


def test_the_example_helps(runner, measure, provider):
    provider.respond = cast(filing_bugs)
    summary = measure(runner, read_comparison(Bundle.from_path(EXAMPLE)))
    scores = {each.task.id: each.effect for each in summary.scores.tasks}
    assert all(scores[task] > 0 for task in ("vague-report", "duplicate", "tracker-fails-once"))
    assert summary.blind_spots == []
    assert as_json(summary)["userTurns"] == {"baseline": 0, "candidate": 0.8}


def test_fixed_replies_come_in_order_and_the_judge_sees_them_all(runner, measure, provider):
    provider.respond = cast(in_turns("Shall I?", "Which one?", "Painted."))
    measure(runner, user={"replies": ["Yes.", "/the second"]})
    [judged] = [seen.text for seen in provider.requests if seen.is_judge]
    assert (
        "Said to the user:\n| Shall I?\nThe user replied:\n| Yes.\n"
        "Said to the user:\n| Which one?\nThe user replied:\n| /the second\n"
    ) in judged
    last = max(
        (seen for seen in provider.requests if "Which one?" in seen.text), key=lambda s: s.turn
    )
    assert "Yes." in last.text and "/the second" in last.text and "Painted." in judged


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["agent", "claude-code", "codex"])
def test_the_user_answers_a_question_tool(runner, measure, provider, arm):
    def painting(seen):
        return "Painted it teal." if "It must be teal." in seen.text else "I will wait."

    def asking(seen):
        return asking_by_tool(seen, "Which colour?", "The wall is bare.")

    provider.respond = cast(in_turns(asking, painting, painting))
    summary = measure(runner, user={"knows": "It must be teal."})
    [turn] = arm(summary).answer.masked_actions
    assert "Which colour?" in turn.text and turn.output == "It must be teal."
    assert arm(summary).answer.text == "Painted it teal." and summary.blind_spots == []
    heard = [blocks_of(seen, "assistant") for seen in provider.requests if is_for_the_user(seen)]
    assert any("The wall is bare." in each[0] for each in heard)


def test_a_servers_replies_come_in_order_and_the_simulator_gives_the_rest(
    runner, measure, provider, arm
):
    turns = [lambda seen, n=n: calling(seen, GET, id=f"ENG-{n}") for n in (7, 7, 9)]
    provider.respond = cast(in_turns(*turns), service=lambda seen: replying("No ENG-9.", 1))
    checks = {"called": ["get_issue.*ENG-9"], "did_not_call": ["ENG-8"]}
    summary = measure(runner, mocks={"mcp": TRACKER}, assertions=checks)
    answer = arm(summary).answer
    assert [(each.status, each.output.splitlines()[0]) for each in answer.masked_actions] == [
        ("failed", "Try again later."),
        ("done", "Login fails on Safari."),
        ("failed", "No ENG-9."),
    ]
    assert any("Login fails on Safari." in "".join(s.tool_results) for s in provider.requests)
    assert [each.passed for each in arm(summary).checks] == [True, True]
    assert [each.passed for each in arm(summary, "baseline").checks] == [False, True]


def test_a_mock_command_answers_with_its_exit_code(runner, measure, provider, arm):
    provider.respond = cast(in_turns(lambda seen: commanding(seen, "gh pr checks 12")))
    summary = measure(runner, mocks={"commands": GH}, assertions={"called": ["gh pr checks"]})
    [action] = arm(summary).answer.masked_actions
    assert "gh pr checks 12" in action.text and action.output.strip() == "lint failed"
    assert any("lint failed" in "".join(seen.tool_results) for seen in provider.requests)
    assert arm(summary).checks[0].passed and summary.blind_spots == []
    assert arm(summary).answer.service_calls == ("gh pr checks 12",)


def test_a_call_of_a_missing_tool_is_a_blind_spot(runner, measure, provider):
    provider.respond = cast(in_turns(lambda seen: calling(seen, "mcp__linear__get_issue", id="1")))
    summary = measure(runner, mocks={"mcp": TRACKER})
    [spot] = summary.blind_spots
    assert spot.kind == "service-missing" and "linear:" in spot.yaml and "get_issue:" in spot.yaml
    assert summary.pairs[0].facts.denied == ["candidate"]


def test_an_endless_conversation_gets_no_score(runner, measure, provider, arm):
    provider.respond = cast(in_turns(*["And what else?"] * 9))
    summary = measure(runner, user={"knows": "Little.", "max_turns": 2})
    [pair] = summary.pairs
    assert pair.outcome is None and "limit of 2 turns of the user" in pair.unscored_reason
    assert [(s.kind, s.yaml) for s in summary.blind_spots] == [
        ("endless", "user:\n  max_turns: 4\n")
    ]
    assert len(arm(summary).answer.actions) == 2


def test_a_simulator_that_fails_leaves_the_pair_unscored(runner, measure, provider):
    model = in_turns(lambda seen: calling(seen, GET, id="ENG-9"))
    provider.respond = cast(model, service=lambda seen: "I would rather not.")
    [pair] = measure(runner, mocks={"mcp": TRACKER}).pairs
    assert pair.outcome is None and "the simulator" in pair.unscored_reason


@pytest.mark.parametrize("runner", ["chat", "agent"])
def test_the_judge_reads_all_that_was_sent_to_a_service(runner, measure, provider):
    body = " ".join(f"Step {number}." for number in range(500))
    turns = (
        lambda s: calling(s, GET, body=body),
        lambda s: commanding(s, f"gh pr checks '{body}'"),
    )
    provider.respond = cast(in_turns(*turns))
    measure(runner, mocks={"mcp": TRACKER, "commands": GH})
    assert provider.requests[-1].text.count(body) == 2
