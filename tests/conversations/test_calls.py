"""`called` and `did_not_call`, and what follows when a call finds no mock."""

import pytest
import yaml

from tests.support import planted
from tests.support.runs import as_json, rendered
from tests.support.talking import calling, cast, commanding, has_the_skill, in_turns

TRACKER = {"mcp": {"tracker": {"tools": {"get": {"replies": {"match": "ENG-7"}}, "delete": None}}}}


def suite_with(**task):
    return planted.comparison([{"id": f"t{n}", "prompt": f"Do {n}.", **task} for n in range(8)])


def failing_after(turn):
    def answer(seen):
        if not has_the_skill(seen):
            return "An answer of QUALITY 3."
        return "It failed. QUALITY 0." if seen.turn else turn(seen)

    return cast(answer, judge=planted.judgement)


def test_no_verdict_stands_against_an_arm_whose_call_found_no_mock(measure, provider):
    provider.respond = failing_after(lambda seen: commanding(seen, "gh pr view 12 --json '#x'"))
    mocks = {"commands": {"gh": {"replies": [{"match": "pr checks"}]}}}
    summary = measure("agent", suite_with(mocks=mocks))
    [spot] = summary.blind_spots
    assert (summary.verdict, spot.kind) == ("unproven", "call-unmatched")
    assert "match: pr view" in as_json(summary)["blindSpots"][0]["fix"]
    assert f"```yaml\n{spot.yaml}```" in rendered(summary, "markdown")
    mended = measure("agent", suite_with(**yaml.safe_load(spot.yaml)))
    assert (mended.verdict, mended.blind_spots) == ("hurts", [])


def test_a_forbidden_call_is_no_excuse_though_it_found_no_mock(measure, provider):
    provider.respond = failing_after(lambda seen: calling(seen, "mcp__tracker__delete", id="1"))
    summary = measure("chat", suite_with(mocks=TRACKER, assertions={"did_not_call": "delete"}))
    assert (summary.verdict, summary.blind_spots) == ("hurts", [])


def test_the_fix_for_a_missing_tool_can_be_pasted(measure, provider):
    provider.respond = cast(in_turns(lambda seen: calling(seen, "mcp__my-shop__list_all")))
    [spot] = measure("agent").blind_spots
    assert measure("agent", **yaml.safe_load(spot.yaml)).blind_spots == []


@pytest.mark.parametrize(
    ("tool", "kinds"),
    [
        ("Bash", []),
        ("TodoWrite", []),
        ("AskUserQuestion", ["user-missing"]),
        ("x\n: y", ["service-missing"]),
    ],
)
def test_only_a_tool_that_nothing_here_replaces_is_missed(tool, kinds, measure, provider):
    provider.respond = cast(in_turns(lambda seen: calling(seen, tool)))
    assert [spot.kind for spot in measure("agent").blind_spots] == kinds


def test_any_tool_can_be_checked_and_a_mention_is_no_call(measure, provider, arm):
    provider.respond = cast(
        in_turns(
            lambda seen: calling(seen, "write_file", path="plan.md", content="Never delete ENG-7."),
            lambda seen: calling(seen, "mcp__tracker__get", z=1, id="ENG-7"),
            lambda seen: calling(seen, "mcp__other__close"),
        )
    )
    checks = {
        "called": ["write_file.*plan", 'get \\{"id": "ENG-7"', "ENG-7", "close"],
        "did_not_call": ["delete", "other"],
    }
    summary = measure("agent", mocks=TRACKER, assertions=checks)
    assert [each.passed for each in arm(summary).checks] == [True, True, True, False, True, False]


def test_asking_takes_no_turn_from_the_work_and_a_long_message_is_judged_whole(
    measure, provider, arm
):
    design = "A long design. " * 500 + "Shall I?"
    asking = lambda seen: calling(seen, "ask_user", question=design)  # noqa: E731
    provider.respond = cast(in_turns(*[asking] * 32, "Built."))
    answer = arm(measure("agent", user={"replies": ["Yes."] * 33})).answer
    assert answer.stop == "finished" and answer.judged_text.count(design) == 32
