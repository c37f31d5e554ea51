"""What only a real client does with a user or a mock."""

import pytest

from evals.workspace.spec import Sandbox
from tests.support.clients import MODELS
from tests.support.fake_provider import Say
from tests.support.talking import (
    asking_by_tool,
    blocks_of,
    calling,
    cast,
    commanding,
    has_the_skill,
    in_turns,
    is_for_the_user,
    runner_of,
)

pytestmark = pytest.mark.slow


def test_the_user_waits_for_a_subagent_and_the_end_does_not_wait_for_a_server(
    measure, provider, arm
):
    job = {"description": "Tidy", "prompt": "TIDY UP", "subagent_type": "general-purpose"}
    later = [("Agent", job), ("Bash", {"command": "sleep 600", "run_in_background": True})]
    planning = [Say("", tool_calls=[(name, {})]) for name in ("EnterPlanMode", "ExitPlanMode")]
    main = in_turns(*planning, Say("", tool_calls=later), "Started.", "Which colour?", "Painted.")

    def answer(seen):
        if "TIDY UP" in seen.messages[0][1]:
            return "Tidied?" if seen.turn else commanding(seen, "sleep 2")
        return main(seen)

    provider.respond = cast(answer)
    assert arm(measure("claude-code", user={"knows": "Teal."})).answer.text == "Painted."
    heard = {blocks_of(s, "assistant")[-1] for s in provider.requests if is_for_the_user(s)}
    assert heard == {"Done.", "Started.\n\nWhich colour?", "Painted."}


def test_a_search_for_a_server_that_is_not_there_is_a_blind_spot(measure, provider):
    search = ("ToolSearch", {"query": "select:mcp__linear__get_issue"})
    provider.respond = cast(in_turns(Say("", tool_calls=[search]), "I cannot reach Linear."))
    [spot] = measure("claude-code").blind_spots
    assert "mcp__linear__get_issue" in spot.detail


def test_a_question_in_passing_does_not_take_the_place_of_codexs_message(measure, provider, arm):
    provider.respond = cast(in_turns(lambda seen: asking_by_tool(seen, "Matt?"), "Painted it."))
    assert arm(measure("codex")).answer.text == "Painted it.\n\nMatt?"


@pytest.mark.parametrize("client", MODELS)
def test_a_container_has_the_user_and_both_kinds_of_mock(
    client, containers, measure, provider, arm
):
    mocks = {
        "commands": {"gh": {"replies": ["All green."]}},
        "mcp": {"shop": {"tools": {"stock": {"replies": ["Two tins."]}}}},
    }
    provider.respond = cast(
        in_turns(
            "Which colour?",
            lambda seen: commanding(seen, "gh pr checks"),
            lambda seen: calling(seen, "mcp__shop__stock"),
        )
    )
    summary = measure(client, sandbox=Sandbox(kind="container"), user="Teal.", mocks=mocks)
    outputs = [each.output.strip() for each in arm(summary).answer.masked_actions]
    assert outputs == ["Teal.", "All green.", "Two tins."]
    assert client in map(runner_of, provider.requests)


def test_a_command_that_codex_leaves_running_is_kept_past_its_turn(measure, provider, arm):
    serving = "text(await tools.exec_command({cmd: 'sleep 600', yield_time_ms: 300}));"
    turns = [Say("", tool_calls=[("exec", serving)]), "Go on?", lambda s: commanding(s, "true")]
    provider.respond = cast(in_turns(*turns))
    actions = arm(measure("codex", user="Yes.")).answer.actions
    assert [each.text for each in actions] == ["sleep 600", "Go on?", "true"]


@pytest.mark.parametrize("client", MODELS)
def test_a_question_tool_without_a_user_is_flagged_and_the_judge_sees_the_question(
    client, measure, provider
):
    provider.respond = cast(in_turns(lambda seen: asking_by_tool(seen, "Matt or gloss?"), "Fine."))
    assert [spot.kind for spot in measure(client).blind_spots] == ["user-missing"]
    [judged] = [seen.text for seen in provider.requests if seen.is_judge]
    assert "Matt or gloss?" in judged and "The user replied" not in judged


def test_a_tool_that_codex_renames_keeps_the_suites_name(measure, provider, arm):
    name = "mcp__my-tracker__issues_get"

    def answer(seen):
        spellings = [name, name.replace("-", "_")] if has_the_skill(seen) else [name]
        return calling(seen, spellings[seen.turn]) if seen.turn < len(spellings) else "Done."

    provider.respond = cast(answer)
    mocks = {"mcp": {"my-tracker": {"tools": {"issues.get": {"replies": ["One."]}}}}}
    summary = measure("codex", mocks=mocks, assertions={"called": [name]})
    actions = [(each.text, each.status) for each in arm(summary).answer.masked_actions]
    assert actions == [(name, "failed"), (f"{name} {{}}", "done")]
    assert [arm(summary, side).checks[0].passed for side in ("baseline", "candidate")] == [0, 1]
    [spot] = summary.blind_spots
    assert name in spot.detail and summary.pairs[0].facts.denied == ["baseline"]
