import pytest

from evals.engine.runs.submission import Origin
from evals.engine.storage.versions import delete_skill
from evals.models import Call, Policy, Run, Skill, SkillStatus, Spend, StoredFile
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.portfolio.entries import entry_of
from evals.portfolio.remeasure import on_other_models
from tests.support import planted
from tests.support.fake_provider import Fail, Say
from tests.support.runs import evaluate, start, summary_of, work


def entry():
    return entry_of(SkillStatus.objects.get())


def reversed_on(prompt):
    def answer(seen):
        quality = sum(planted.qualities(seen.system))
        return f"QUALITY {-quality if prompt in seen.text else quality}"

    return planted.acting(answer)


@pytest.mark.parametrize(
    ("quality", "tasks", "runs", "advice", "reason"),
    [
        (3, 6, 1, "keep", "helps"),
        (-3, 6, 1, "retire", "hurts"),
        (0, 6, 4, "retire", "as well without"),
        (0, 6, 1, "measure more", "too close to call"),
        (0, 2, 12, "measure more", "only 2 tasks"),
        (-3, 2, 4, "fix", "It hurts on its suite."),
    ],
)
def test_a_skill_is_retired_on_evidence_and_never_for_the_lack_of_it(
    quality, tasks, runs, advice, reason
):
    run = evaluate(planted.comparison(tasks, quality=quality), runs=runs, judge_orders="one").run
    assert (entry().advice, entry().evidence) == (advice, run.id) and reason in entry().reason


@pytest.mark.parametrize(("quality", "advice"), [(0, "measure more"), (-3, "fix")])
def test_a_skill_whose_script_nothing_ran_is_never_retired(quality, advice):
    scripted = planted.comparison(files=[("scripts/go.py", b"print(1)")], quality=quality)
    evaluate(scripted, runs=4, judge_orders="one")
    assert entry().advice == advice


@pytest.mark.parametrize(("runs", "advice"), [(4, "keep"), (9, "fix")])
def test_a_task_that_always_loses_is_named_once_that_is_proven(provider, runs, advice):
    provider.respond = reversed_on("Question 2")
    assert evaluate(runs=runs, judge_orders="one").run.verdict == "helps"
    assert (entry().advice, "t2" in entry().reason) == (advice, advice == "fix")
    assert entry().win_rate == pytest.approx(5 / 6)


def test_only_a_verdict_against_no_skill_from_a_main_branch_sets_standing_and_trend(provider):
    harmful = planted.comparison(quality=-3)
    first = start(planted.comparison(quality=3), Origin(branch="main"))
    work()
    start(harmful, Origin(branch="topic"))
    start(planted.comparison(quality=-3, baseline={"quality": 3}))
    start(planted.comparison(quality=3))
    work()
    provider.respond = lambda seen: Fail(400, "too-long")
    assert evaluate(planted.comparison(quality=3), fresh=True).run.verdict == "incomplete"
    standing = SkillStatus.objects.get()
    assert (standing.advice, standing.run.input_hash, len(standing.trend)) == (
        "keep",
        first.input_hash,
        1,
    )


def test_the_added_cost_is_that_of_the_answers_alone_even_when_they_are_reused(provider):
    def answer(seen):
        return Say(planted.answer(seen), input_tokens=600 if "QUALITY" in seen.system else 100)

    provider.respond = planted.acting(answer)
    Policy.objects.create(pk=1, prices={"openai:gpt-6-luna": ["2", "10"]})
    for _ in range(2):
        evaluate(planted.comparison(2))
        assert (entry().added_tokens, entry().added_cost_per_1000_uses) == (500, pytest.approx(1))


def test_a_skill_that_a_model_cannot_take_does_not_stop_the_others_being_remeasured():
    evaluate(planted.comparison(1, name="chat"))
    evaluate(planted.comparison(1, name="agent"), runner="agent")
    jobs = on_other_models(Skill.objects.all(), [Options(model="local:m", max_tokens=9)], Rules())
    assert [(plan.subject, plan.max_tokens) for plan in jobs.plans] == [("chat", 9)]
    assert "cannot call tools" in jobs.skipped[0].reason


def test_deleting_a_skill_keeps_what_others_share_and_refunds_nothing():
    evaluate(planted.comparison(2, name="gone", quality=1))
    kept = evaluate(planted.comparison(2, name="kept")).run
    spend = list(Spend.objects.values())
    delete_skill(Skill.objects.get(name="gone"))
    assert (Run.objects.get(), Call.objects.count(), StoredFile.objects.count()) == (kept, 8, 2)
    assert len(summary_of(kept).scores.outcomes) == len(kept.suite.read().tasks) == 2
    assert list(Spend.objects.values()) == spend
