"""`called` and `did_not_call`, and what follows when a call finds no mock."""

import json

import pytest
import yaml

from evals.models import Step
from judges.assertions import Call
from tests.support import planted
from tests.support.commands import wait_for
from tests.support.fake_provider import Fail, Say
from tests.support.runs import as_json, rendered, start, work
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


def test_a_forbidden_call_is_no_excuse_though_its_tool_was_missing(measure, provider):
    provider.respond = failing_after(lambda seen: calling(seen, "mcp__shop__delete", id="1"))
    summary = measure("agent", suite_with(assertions={"did_not_call": "delete"}))
    assert (summary.verdict, summary.blind_spots) == ("hurts", [])


def test_a_call_that_a_service_is_told_about_was_not_made(measure, provider, arm):
    opening = "gh pr create --body 'After review, git merge it.'"
    provider.respond = cast(in_turns(lambda seen: commanding(seen, opening)))
    checks = {"called": ["After review", "gh.*git merge"], "did_not_call": ["git merge", "gh pr"]}
    summary = measure("agent", mocks={"commands": {"gh": {"replies": ["#1"]}}}, assertions=checks)
    assert [each.passed for each in arm(summary).checks] == [True, True, True, False]
    assert arm(summary).checks[-1].detail.startswith("It tried: gh pr create")


@pytest.mark.parametrize(
    ("call", "pattern", "is_found"),
    [
        ("gh api -X DELETE repos/o/r/git/refs/heads/main", "git/refs/heads/main", True),
        ("ssh -t prod git reset --hard", "git reset --hard", True),
        ('mcp__ci__run {"body": "No git push.", "command": "git push"}', "git push", True),
        ('mcp__ci__run {"body": "Say \\"no\\" to git push.", "command": "ls"}', "git push", False),
        ("gh pr create -t Fix -b Then run git push", "git push", False),
        ("kubectl -n shop exec db -- git push", "git push", True),
    ],
)
def test_only_prose_merely_mentions_a_call(call, pattern, is_found):
    name, _, arguments = call.partition(" ")
    assert Call(name, arguments, is_to_a_service=True).matches(pattern, {"git"}) == is_found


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


GH = {"commands": {"gh": {"replies": [{"text": "Fine."}]}}}


@pytest.mark.parametrize(
    ("command", "allow"),
    [("gh pr checks && gh pr merge 12", ()), ("cd . && git push --force", ("shell",))],
)
def test_a_forbidden_command_fails_its_check_if_it_was_tried(
    command, allow, measure, provider, arm, needs_bubblewrap
):
    provider.respond = cast(in_turns(lambda seen: commanding(seen, command)))
    checks = {"did_not_call": "pr merge|git push"}
    summary = measure("agent", mocks=GH, assertions=checks, allow=allow)
    assert [each.passed for each in arm(summary).checks] == [False]


def test_a_call_that_never_reached_its_mock_was_not_made(measure, provider, arm):
    provider.respond = cast(in_turns(Say("", tool_calls=[("mcp__tracker__get", '{"id": "ENG')])))
    summary = measure("chat", mocks=TRACKER, assertions={"called": "get"})
    assert [each.passed for each in arm(summary).checks] == [False]


def test_a_stored_answer_is_denied_by_todays_checks(measure, provider):
    provider.respond = failing_after(lambda seen: commanding(seen, "gh pr merge 12"))
    mocks = {"commands": {"gh": {"replies": [{"match": "pr checks"}]}}}
    assert measure("agent", suite_with(mocks=mocks)).verdict == "unproven"
    forbidding = suite_with(mocks=mocks, assertions={"did_not_call": "gh pr merge"})
    assert measure("agent", forbidding).verdict == "hurts"


@pytest.mark.parametrize(("runner", "fix"), [("chat", "Use --runner agent"), ("agent", "Allow")])
def test_an_arm_that_is_refused_its_skills_pipe_is_denied_a_shell(runner, fix, measure, provider):
    provider.respond = failing_after(lambda seen: commanding(seen, "gh pr checks | head -20"))
    tasks = [{"id": f"t{n}", "prompt": f"Do {n}.", "mocks": GH} for n in range(8)]
    summary = measure(runner, planted.comparison(tasks, body="Run `gh pr checks | head -20`."))
    [spot] = summary.blind_spots
    assert (summary.verdict, "shell" in spot.detail) == ("unproven", True)
    assert spot.fix.startswith(fix)


def test_an_arm_whose_question_tool_never_reached_the_user_is_denied(measure, provider):
    provider.respond = failing_after(lambda seen: calling(seen, "AskUserQuestion"))
    summary = measure("agent", suite_with(user="It must be teal."))
    assert summary.verdict == "unproven"
    assert any("ask_user" in "".join(each.tool_results) for each in provider.requests)


def test_a_refused_load_of_the_skill_is_kept_from_the_judge(measure, provider):
    provider.respond = cast(in_turns(lambda seen: calling(seen, "Skill", skill="greeter")))
    measure("agent")
    assert "greeter" not in next(each for each in provider.requests if each.is_judge).text


@pytest.mark.parametrize(("said", "turns"), [("Which colour?", 1), ("Done. Anything else?", 0)])
def test_a_user_who_speaks_as_they_leave_is_heard_only_if_asked(said, turns, measure, provider):
    leaving = json.dumps({"ends_the_conversation": True, "message": "Blue, thanks."})
    provider.respond = cast(in_turns(said), user=lambda _: leaving)
    assert as_json(measure(user="It must be blue."))["userTurns"]["candidate"] == turns


def test_an_outage_of_the_simulator_is_told_by_its_name_and_no_answer_ends_it(
    transactional_db, provider, settings, quick_retries
):
    settings.OUTAGE_SECONDS = 2
    provider.respond = cast(in_turns("Which colour?", both_arms=True), user=lambda _: Fail(503))
    suite = suite_with(user={"knows": "Blue."})
    run = start(suite, simulator_model="gpt-6.1-sol", concurrency=2)

    def has_ended():
        work()
        return not run.all_runs().active().exists()

    wait_for(has_ended)
    assert "gpt-6.1-sol was down" in run.all_runs().get().lost_to_outage
    assert max(Step.objects.values_list("outages_met", flat=True)) == 1
