"""Whole runs through the real SDKs, with a planted effect."""

import threading
from collections import Counter
from decimal import Decimal

import pytest

from evals.kinds.comparison.reporting import wording
from evals.models import Call, Run, SkillVersion
from evals.plans.options import OptionError
from evals.reports.wording import cost_sentence
from judges.pairs import Side
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.planted import acting, comparison, verdict
from tests.support.runs import evaluate, start, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting()


@pytest.mark.parametrize(
    ("model", "judge"),
    [
        ("claude-sonnet-4-6", "gemini-3.5-flash"),
        ("gemini-3.5-flash", "gpt-6.1-terra"),
        ("gpt-6.1-terra", "claude-haiku-4-5"),
    ],
)
def test_each_provider_answers_and_judges(provider, model, judge):
    summary = evaluate(model=model, judge_model=judge, runs=2)
    assert (summary.verdict, summary.run.effect.mean) == ("helps", 2)
    asked = Counter((seen.model, seen.is_judge) for seen in provider.requests)
    assert asked == {(model, False): 24, (judge, True): 24}


@pytest.mark.parametrize(("quality", "expected"), [(-2, "hurts"), (0, "no-effect")])
def test_a_harmful_or_idle_skill_is_called_so(quality, expected):
    assert evaluate(comparison(quality=quality, tasks=10), runs=2).verdict == expected


def test_two_versions_are_scored_candidate_minus_baseline():
    summary = evaluate(comparison(quality=1, baseline={"quality": 3}), runs=2)
    assert wording.headline(summary).startswith("greeter v2 is worse than greeter v1")
    assert summary.scores.avg_diff == -2


def test_a_judge_with_a_favourite_position_finds_nothing(provider):
    provider.respond = acting(judge=lambda seen: verdict("A", 3))
    summary = evaluate()
    assert [task.diff for task in summary.scores.tasks] == [0] * 6
    assert "the judge chose the other one" in summary.scores.tasks[0].reasoning


@pytest.fixture
def pasting_model(provider, monkeypatch):
    for name, value in provider.env_for("openrouter").items():
        monkeypatch.setenv(name, value)
    return "openrouter:any"


def test_only_the_candidate_sees_the_skill_and_nobody_the_assertions(provider, pasting_model):
    task = {"id": "t", "prompt": "Hi", "context": "CTX", "assertions": {"must_contain": ["KEY"]}}
    files = [("notes.md", b"NAMED"), ("other.md", b"UNNAMED"), ("evals/key.md", b"KEY")]
    body = "BODY: read notes.md and evals/key.md."
    summary = evaluate(comparison([task], body=body, files=files), model=pasting_model)
    (told,) = (seen for seen in provider.requests if "BODY" in seen.text or "NAMED" in seen.text)
    assert "NAMED" in told.system and not told.is_judge
    assert summary.plan.arms[Side.CANDIDATE].files_given == ("notes.md",)
    for seen in provider.requests:
        assert "CTX" in seen.text
        assert "KEY" not in seen.text and "UNNAMED" not in seen.text
        assert not (seen.is_judge and "greeter" in seen.text)


def test_a_file_past_the_budget_is_left_out_and_the_report_says_so(pasting_model):
    files = [("big.md", b"x" * 100_001), ("small.md", b"y")]
    named = comparison(1, body="See big.md and small.md.", files=files)
    summary = evaluate(named, model=pasting_model)
    assert summary.plan.arms[Side.CANDIDATE].files_given == ("small.md",)
    assert any("big.md" in note for note in wording.notes(summary))


def test_calls_run_at_once_up_to_the_limit(provider):
    together = threading.Barrier(8, timeout=30)
    provider.respond = lambda seen: together.wait() * 0 or "QUALITY 0"
    tasks = [{"id": n, "prompt": "Hi", "assertions": {"min_length": 1}} for n in range(2)]
    summary = evaluate(comparison(tasks), judge_provider="none", runs=4, concurrency=8)
    assert (provider.peak_in_flight, summary.scores.assessment.scored) == (8, 8)


def test_judging_keeps_close_behind_answering(provider):
    evaluate(comparison(4), concurrency=1)
    order = "".join("J" if seen.is_judge else "a" for seen in provider.requests)
    assert order == "aaaaJJaaJJaaJJJJ"


def test_one_order_is_balanced_and_follows_the_seed(provider):
    def firsts(seed):
        run = evaluate(comparison(8), judge_orders="one", seed=seed).run
        judged = run.steps.filter(kind="judgement").order_by("pair__task_index")
        assert run.effect.mean == 2
        return list(judged.values_list("side", flat=True))

    assert Counter(firsts(1)) == {"baseline": 4, "candidate": 4}
    assert firsts(1) == firsts(1) != firsts(2)


def test_equal_requests_are_separate_draws(provider):
    twins = [{"id": name, "prompt": "Same?"} for name in "ab"]
    evaluate(comparison(twins, quality=0), runs=2)
    assert len(provider.requests) == Call.objects.count() == 16


def test_cost_includes_the_judge_and_an_unknown_price_is_unknown(provider):
    def metered(seen):
        return Say(acting()(seen), input_tokens=1000, output_tokens=100)

    provider.respond = metered
    summary = evaluate(comparison(1))
    assert summary.usage["judge"].cost == Decimal("0.003")
    assert summary.total_use.cost == Decimal("0.0033")
    assert "Cost: unknown" in cost_sentence(evaluate(comparison(1), model="openai:mystery"))


def test_when_both_arms_miss_a_requirement_it_counts_in_the_diff_but_not_the_effect():
    task = {"id": "t", "prompt": "Hi", "assertions": {"must_contain": ["absent"]}}
    summary = evaluate(comparison([task]))
    assert (summary.scores.tasks[0].summary, summary.scores.avg_diff) == ("won 1 of 1", -0.5)
    assert summary.run.effect.mean == 2
    assert any("both answers failed" in note for note in wording.notes(summary))


def test_a_task_runs_when_its_target_is_this_skill_or_the_one_named():
    targets = {"any": None, "mine": "greeter", "named": "alias", "theirs": "other"}
    tasks = [
        {"id": k, "prompt": "Hi", **({"skillTarget": v} if v else {})} for k, v in targets.items()
    ]
    plan = start(comparison(tasks), skill_target="alias").plan
    assert [task.id for task in plan.tasks] == ["any", "mine", "named"]


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        (2, {"judge_provider": "none"}, "have none: t1, t2"),
        ([{"id": "t", "prompt": "Hi", "skillTarget": "other"}], {}, "values are other"),
        (2, {"model": "mystery"}, "provider:model"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_any_call(provider, tasks, options, message):
    with pytest.raises(OptionError, match=message):
        start(comparison(tasks), **options)
    assert not Run.objects.exists() and not provider.requests


def test_with_no_gemini_key_the_runners_provider_judges_and_the_report_says_so(monkeypatch):
    assert start(judge_provider=None).judge == "gemini:gemini-3.5-flash"
    monkeypatch.delenv("GEMINI_API_KEY")
    plan = start(judge_provider=None).plan
    assert plan.judge == "openai:gpt-6.1-terra"
    assert "runner's provider judges" in plan.notes[0]


def test_the_same_content_makes_no_new_version():
    for quality in (1, 2, 1):
        start(comparison(quality=quality))
    assert sorted(map(str, SkillVersion.objects.all())) == ["greeter v1", "greeter v2"]
    assert SkillVersion.objects.get(number=2).files() == {"SKILL.md": planted.skill_text().encode()}


def test_a_worker_spends_only_on_its_own_runs(provider):
    start()
    work(owner="somebody else")
    assert provider.requests == []
