"""The simulator is blind, the same for both arms, and paid for as any other model is."""

import json
from itertools import count

import pytest

from evals import services
from evals.kinds.comparison.planning.request import comparison_work
from evals.kinds.comparison.setup import Setup
from evals.models import Call
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.services import Origin
from tests.support import planted
from tests.support.fake_provider import Fail
from tests.support.runs import MODELS, as_json, rendered, summary_of, work
from tests.support.talking import (
    asking_by_tool,
    blocks_of,
    calling,
    cast,
    has_the_skill,
    in_turns,
    is_for_a_service,
    is_for_the_user,
    replying,
    saying,
)

USER = {"knows": "It must be teal."}
SHOP = {"mcp": {"shop": {"about": "It sells paint.", "tools": {"stock": None}}}}
SIMULATOR = "anthropic:claude-opus-4-6"


def stock(seen):
    return calling(seen, "mcp__shop__stock", colour="teal")


def to_the_simulator(provider):
    return [each for each in provider.requests if is_for_the_user(each) or is_for_a_service(each)]


def never_the_same_twice(model):
    numbers = count()

    def user(seen):
        return saying(f"No. {next(numbers)}" if "?" in blocks_of(seen, "assistant")[-1] else "")

    return cast(model, user, lambda seen: replying(f"No. {next(numbers)}"))


@pytest.mark.parametrize(("runner", "fresh"), [("chat", False), ("chat", True), ("agent", True)])
def test_arms_that_say_the_same_share_each_reply_and_it_is_counted_once(
    runner, fresh, measure, provider, arm
):
    provider.respond = never_the_same_twice(in_turns("Which colour?", stock, both_arms=True))
    provider.delay = 0.2
    summary = measure(runner, user=USER, mocks=SHOP, options={"fresh": fresh})
    assert arm(summary).answer.actions == arm(summary, "baseline").answer.actions
    usage = as_json(summary)["usage"]
    assert len(to_the_simulator(provider)) == usage["simulator"]["calls"] == 3
    assert usage["candidate"]["calls"] == 3 and usage["calls"] == len(provider.requests)
    assert summary.total_use.cost == summary.run.cost


def test_it_is_sent_nothing_of_an_arm_or_of_the_checks(measure, provider):
    def asking(seen):
        return f"Which colour, {'madam' if has_the_skill(seen) else 'sir'}?"

    reading = lambda seen: calling(seen, "read_file", path="secret.txt")  # noqa: E731
    provider.respond = cast(in_turns(reading, asking, stock, both_arms=True))
    checks = {"expectations": ["EXPECTED"], "assertions": {"must_contain": "ASSERTED"}}
    files = [{"path": "secret.txt", "content": "IN A FILE"}]
    measure("agent", user=USER, mocks=SHOP, files=files, **checks)
    sent = [json.dumps(each.body) for each in to_the_simulator(provider)]
    for word in ("greeter", "QUALITY", "EXPECTED", "ASSERTED", "IN A FILE", "secret", "baseline"):
        assert not any(word in each for each in sent)
    firsts = [each for each in to_the_simulator(provider) if len(blocks_of(each, "assistant")) == 1]
    one, other = sorted(firsts, key=lambda each: "madam" in each.text)
    assert one.system == other.system and one.body.keys() == other.body.keys()
    assert [blocks_of(one, label) for label in ("brief", "user")] == [
        ["It must be teal."],
        ["Paint it."],
    ]
    assert len(other.text) - len(one.text) == len("madam") - len("sir")


def test_the_answering_model_learns_the_brief_only_by_asking(measure, provider):
    provider.respond = cast(in_turns())
    measure("agent", user=USER, mocks=SHOP)
    answering = [each.text for each in provider.requests if not each.is_judge]
    assert answering and not any("teal" in text or "sells paint" in text for text in answering)


@pytest.mark.parametrize("runner", ["chat", "agent"])
def test_a_second_run_buys_nothing_and_still_counts_the_simulators_calls(runner, measure, provider):
    provider.respond = never_the_same_twice(in_turns("Which colour?", stock))
    first = as_json(measure(runner, user=USER, mocks=SHOP))["usage"]
    provider.requests.clear()
    second = as_json(measure(runner, user=USER, mocks=SHOP))["usage"]
    assert provider.requests == []
    assert second["simulator"]["reusedCalls"] == first["simulator"]["calls"] == 4


def test_another_brief_is_another_answer(measure, provider, arm):
    provider.respond = cast(in_turns("Which colour?"))
    measure("agent", user=USER)
    assert arm(measure("agent", user={"knows": "Pink."})).answer.actions[0].output == "Pink."


def test_a_retried_answer_goes_on_with_its_user_and_mocks_as_they_were(measure, provider, arm):
    replies = [{"text": "One tin.", "once": True}, "None left."]
    mocks = {"mcp": {"shop": {"tools": {"stock": {"replies": replies}}}}}
    asking = lambda seen: asking_by_tool(seen, "Which colour?")  # noqa: E731
    provider.respond = never_the_same_twice(in_turns(asking, stock, Fail(400, "too-long")))
    summary = measure("agent", user=USER, mocks=mocks)
    assert summary.pairs[0].unscored_reason
    provider.respond = cast(in_turns(asking, stock, stock))
    provider.requests.clear()
    services.retry_unscored(summary.run)
    work()
    outputs = [each.output for each in arm(summary_of(summary.run)).answer.actions]
    assert outputs == ["No. 0", "One tin.", "None left."]
    assert len(to_the_simulator(provider)) == 1


def test_a_cost_limit_stops_before_the_simulators_call_and_the_run_resumes(measure, provider):
    provider.respond = cast(in_turns("Which colour?"))
    options = {"simulator_model": SIMULATOR, "max_cost": 0.05, "max_tokens": 100}
    summary = measure(user=USER, options=options)
    assert summary.run.status == "paused" and not to_the_simulator(provider)
    services.resume(summary.run, max_cost=5)
    work()
    assert summary_of(summary.run).pairs[0].outcome
    assert Call.objects.count() == len(provider.requests)


def test_the_estimate_and_the_preview_include_it(db, provider):
    def preview(**task):
        comparison = planted.comparison([{"id": "a", "prompt": "Go.", **task}])
        options = Options(**MODELS, simulator_model=SIMULATOR)
        return services.preview(comparison_work(comparison, [options], Rules()), Origin())

    plain, fixed, simulated = preview(), preview(user={"replies": ["A", "B"]}), preview(user=USER)
    assert [each.estimate.calls for each in (plain, fixed, simulated)] == [4, 8, 14]
    assert plain.estimate.cost < fixed.estimate.cost < simulated.estimate.cost
    assert "opus-4-6 is the simulator" in simulated.models and "simulator" not in fixed.models


def test_it_is_the_judge_unless_named_and_another_one_breaks_the_trend(measure, provider):
    provider.respond = cast(in_turns("Which colour?"))
    usual = measure(user=USER)
    named = measure(user=USER, options={"simulator_model": SIMULATOR})
    assert as_json(usual)["simulatorModel"] == as_json(usual)["judgeModel"]
    assert as_json(named)["servedModels"] == as_json(usual)["servedModels"]
    assert [d.name for d in Setup.of(usual.run).differences(Setup.of(named.run))] == ["simulator"]
    assert "1.0 with it, 0.0 without" in rendered(named)


@pytest.mark.parametrize("reply", [Fail(400), '{"ends_the_conversation": false, "message": " "}'])
def test_a_user_that_fails_is_named_and_never_scored(reply, measure, provider):
    provider.respond = cast(in_turns("Which colour?"), user=lambda seen: reply)
    [pair] = measure(user=USER).pairs
    assert pair.outcome is None and "the simulator (" in pair.unscored_reason
