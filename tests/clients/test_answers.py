"""The real clients answer, through the engine, the gateway and the real SDKs."""

import json

import pytest

from evals.clients.claude_code import ClaudeCode
from evals.models import Call, SkillStatus
from evals.plans.rules import Rules
from evals.portfolio.entries import entry_of
from evals.reports.evidence.pair import PairEvidence
from evals.runners.clients import runner
from evals.runners.limits import Limits
from tests.support import planted
from tests.support.clients import MODELS, VERSIONS, folder_of, loading, running
from tests.support.fake_provider import Fail, Say
from tests.support.runs import as_json, rendered

RULE = "Always greet people by their full names, please."


def following(seen):
    return loading(seen, "greeter") or f"An answer of QUALITY {sum(planted.qualities(seen.text))}."


def with_tie(answer):
    return planted.acting(answer, lambda seen: planted.verdict("tie", 0))


def asked(provider):
    return [seen for seen in provider.requests if not seen.is_judge]


def test_a_repeat_buys_nothing_and_an_edit_buys_no_baseline(client, measure, provider):
    provider.respond = planted.acting(following)
    first = as_json(measure(client))
    assert (first["avgDiff"], first["usage"]["calls"]) == (2, 4)
    assert first["client"] == {"name": client, "version": VERSIONS[client]}
    assert first["activation"] == {"loaded": 1, "answers": 1, "missedTasks": []}

    provider.requests.clear()
    assert (as_json(measure(client))["usage"]["calls"], provider.requests) == (4, [])
    assert measure(client, planted.comparison(1, quality=1)).scores.avg_diff == 1
    assert all("- greeter: " in seen.text for seen in asked(provider))


def test_two_arms_that_did_the_same_look_the_same_to_the_judge(client, measure, provider):
    def respond(seen):
        folder = folder_of(seen, "greeter")
        reading = f"cat {folder}/SKILL.md && " if "- greeter: " in seen.text else ""
        return "Done." if seen.turn else running(seen, f"{reading}echo 1 | tee a.txt")

    provider.respond = with_tie(respond)
    summary = measure(client, planted.comparison(1, body=RULE))
    [judged] = [seen.messages[0][1] for seen in provider.requests if seen.is_judge]
    first, second = (half.split("\n")[1:-1] for half in judged.split("\n\n<answer-")[1:])
    assert first == second and "$ echo 1 | tee a.txt" in first and "+1" in first
    assert summary.activation.loaded == 1


def test_a_skill_that_is_never_loaded_is_told_apart_from_one_that_does_not_help(measure, provider):
    provider.respond = planted.acting(lambda seen: "QUALITY 0")
    summary = measure()
    assert as_json(summary)["activation"] == {"loaded": 0, "answers": 1, "missedTasks": ["t1"]}
    assert "never loaded the skill" in rendered(summary) and summary.scores.avg_diff == 0
    advice = entry_of(SkillStatus.objects.get())
    assert advice.advice == "fix" and "never loaded it" in advice.reason


def test_an_edit_that_the_client_never_loaded_is_a_blind_spot(measure, provider):
    provider.respond = planted.acting(lambda seen: "QUALITY 0")
    summary = measure(comparison=planted.comparison(1, baseline={"quality": 1}))
    assert [spot.kind for spot in summary.blind_spots] == ["file-not-read"]


def test_a_manual_skill_is_invoked_by_name_and_the_judge_is_not_told(client, measure, provider):
    manual = planted.skill_text().replace(
        "---\nAnswer", "disable-model-invocation: true\nmodel: claude-opus-4-6\n---\nAnswer"
    )
    provider.respond = planted.acting(lambda seen: f"QUALITY {sum(planted.qualities(seen.text))}")
    comparison = planted.edit({}, {"SKILL.md": manual}, 1)
    summary = measure(client, type(comparison)(comparison.candidate, comparison.suite))
    assert (summary.scores.avg_diff, summary.activation.loaded) == (2, 1)
    assert not any("greeter" in seen.text for seen in provider.requests if seen.is_judge)
    assert not any("Opus 4.6" in seen.system for seen in asked(provider))
    assert {seen.model for seen in asked(provider)} == {MODELS[client]}
    assert "The `model` of greeter is set aside" in rendered(summary)


def test_the_baseline_finds_no_copy_of_the_skill_among_its_files(measure, provider):
    copy = {"path": ".claude/skills/hello/SKILL.md", "content": planted.skill_text(quality=3)}
    provider.respond = planted.acting(following)
    summary = measure(
        comparison=planted.comparison([{"id": "a", "prompt": "/clear", "files": [copy]}])
    )
    assert not any("- hello: " in seen.text for seen in provider.requests)
    assert summary.scores.avg_diff == 2 and "left out of the starting files of a" in rendered(
        summary
    )


def test_subagents_calls_are_metered_and_made_one_at_a_time(measure, provider):
    job = {"description": "Look", "prompt": "LOOK AROUND", "subagent_type": "Explore"}

    def respond(seen):
        is_first = not (seen.turn or "LOOK AROUND" in seen.messages[0][1])
        return Say("", tool_calls=[("Agent", job)] * 2) if is_first else "Done."

    provider.respond, provider.delay = with_tie(respond), 0.1
    summary = measure(concurrency=1)
    subagents = [seen for seen in asked(provider) if "LOOK AROUND" in seen.messages[0][1]]
    assert (len(subagents), provider.peak_in_flight, summary.scores.avg_diff) == (4, 1, 0)
    assert Call.objects.count() == summary.total_use.calls == len(provider.requests)


def test_a_subagent_whose_commands_codex_does_not_report_is_a_blind_spot(measure, provider):
    job = {"task_name": "look", "message": "Look around.", "model": "gpt-6.1-terra"}
    spawn = ("collaboration.spawn_agent", job)
    provider.respond = with_tie(lambda seen: "Done." if seen.turn else Say("", tool_calls=[spawn]))
    assert [spot.kind for spot in measure("codex").blind_spots] == ["actions-unseen"]
    assert {seen.model for seen in asked(provider)} == {MODELS["codex"]}


def test_a_cost_limit_pauses_the_run_before_it_could_be_passed(measure, provider):
    dear = Say("", tool_calls=[("Bash", {"command": "true"})], output_tokens=32_000)
    provider.respond = lambda seen: dear
    run = measure(max_cost=2).run
    assert run.status == "paused" and 1 < run.cost <= 2


def test_a_providers_fault_leaves_the_pair_unscored(client, measure, provider):
    provider.respond = lambda seen: Fail(400) if seen.turn else running(seen, "touch a")
    assert "Planted failure" in measure(client).pairs[0].unscored_reason


def test_a_client_that_is_killed_leaves_the_pair_unscored(client, measure, provider):
    provider.respond = with_tie(lambda seen: "Done." if seen.turn else running(seen, "kill -9 2"))
    assert "ended with exit code" in measure(client).pairs[0].unscored_reason


def test_events_of_another_format_leave_the_pair_unscored(measure, provider, monkeypatch):
    usual = ClaudeCode().arguments("claude-sonnet-4-6", None)
    as_text = ["text" if word == "stream-json" else word for word in usual]
    monkeypatch.setattr(ClaudeCode, "arguments", lambda *_: as_text)
    assert "cannot read" in measure().pairs[0].unscored_reason


@pytest.mark.parametrize(
    ("command", "seconds", "limit"), [("touch a", 1800, "2 turns"), ("sleep 99", 8, "8 seconds")]
)
def test_a_limit_cuts_an_answer_off(measure, provider, monkeypatch, command, seconds, limit):
    monkeypatch.setattr(runner, "MOST_CALLS", 2)
    provider.respond = with_tie(lambda seen: running(seen, command))
    summary = measure(rules=Rules(limits=Limits(max_seconds=seconds)))
    assert summary.scores.outcomes[0].limits_met == (limit, limit)


@pytest.mark.parametrize(
    ("client", "texts", "ended_well"),
    [("claude-code", {"0 1 2 3", "0 1 end"}, 1), ("codex", {"0"}, 0)],
)
def test_at_the_output_limit_a_client_goes_on_as_far_as_it_would(
    client, texts, ended_well, measure, provider
):
    def respond(seen):
        is_done = seen.turn == 2 and "- greeter: " in seen.text
        return "end" if is_done else Say(f"{seen.turn} ", stop="cut-off")

    provider.respond = with_tie(respond)
    summary = measure(client, max_tokens=5000)
    arms = PairEvidence.read(summary.run, summary.pairs[0]).arms.values()
    assert {arm.answer.text.strip() for arm in arms} == texts
    limits = sorted(arm.answer.limit_met for arm in arms)
    assert limits == [""] * ended_well + ["5,000 tokens in a reply"] * (2 - ended_well)
    assert "5000" in json.dumps(asked(provider)[0].body)


def test_a_client_asks_for_the_effort_that_was_chosen(client, measure, provider):
    provider.respond = with_tie(lambda seen: "Hello.")
    measure(client, effort="low")
    chosen = [seen.body.get("reasoning") or seen.body["output_config"] for seen in asked(provider)]
    assert {each["effort"] for each in chosen} == {"low"}


def test_an_effort_that_the_client_would_lower_stops_the_run_for_free(measure, provider):
    run = measure(effort="xhigh").run
    assert "for the reasoning effort 'xhigh'" in run.cause and not provider.requests
