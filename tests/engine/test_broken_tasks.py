"""One broken task among good ones is found with extra pairs."""

from itertools import count

import pytest

from evals.engine.runs import control
from evals.models import Run, SkillStatus
from tests.support import planted
from tests.support.runs import as_json, evaluate, rendered, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)

GATED = {"gate": "block-harm", "runs": "auto", "judge_orders": "one"}


def an_edit():
    return planted.comparison(12, baseline={}, body="EDITED")


def failing(times=None):
    """The edited skill fails the third task, this many times or always."""
    asked = count()

    def answer(seen):
        is_hit = "EDITED" in seen.system and "Question 3?" in seen.text
        has_failed = is_hit and (times is None or next(asked) < times)
        return "QUALITY -1" if has_failed else planted.answer(seen)

    return planted.acting(answer)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = failing()


@pytest.mark.parametrize(("strict", "exit_code"), [(False, 0), (True, 1)])
def test_a_broken_task_is_named_first_and_fails_a_strict_gate(strict, exit_code):
    summary = evaluate(an_edit(), strict=strict, max_rounds=1, **GATED)
    report = as_json(summary)
    assert (report["brokenTasks"], report["blindSpots"]) == (["t3"], [])
    assert report["headline"].startswith("greeter v2 breaks 1 task: t3.")
    assert summary.exit_code == exit_code and "Gate passed." not in rendered(summary)


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_repeat_without_extra_pairs_does_not_erase_a_broken_task_from_the_advice(rounds):
    skill = planted.comparison(12, body="EDITED")
    first = evaluate(skill, max_rounds=2, **GATED)
    evaluate(skill, runs=rounds, judge_orders="one")
    status = SkillStatus.objects.get()
    assert (status.run_id, len(status.trend)) == (first.run.id, 1)


def test_a_return_to_an_earlier_version_brings_back_its_fullest_run():
    first = evaluate(planted.comparison(2), runs=2)
    evaluate(planted.comparison(2, body="Other."))
    evaluate(planted.comparison(2), runs=1)
    assert SkillStatus.objects.get().run_id == first.run.id


def test_extra_pairs_stay_out_of_the_effect_and_the_rounds():
    report = as_json(evaluate(an_edit(), **GATED))
    assert report["extraPairs"] > 0 and report["pairs"]["scored"] == 12 * report["rounds"]
    assert report["effect"]["mean"] == report["avgDiff"] == pytest.approx(-3 / 12)


def test_a_task_that_lost_by_chance_is_cleared(provider):
    provider.respond = failing(times=1)
    report = as_json(evaluate(an_edit(), strict=True, **GATED))
    assert (report["brokenTasks"], report["blindSpots"], report["gate"]["passed"]) == ([], [], True)


def test_a_second_run_reuses_the_extra_pairs():
    evaluate(an_edit(), **GATED)
    again = evaluate(an_edit(), **GATED)
    assert (again.total_use.cost, again.scores.broken_tasks) == (0, ["t3"])


def test_a_suspect_that_the_cost_limit_leaves_undecided_is_a_blind_spot(provider):
    options = GATED | {"max_tokens": 100, "max_rounds": 1, "strict": True}
    whole = evaluate(an_edit(), **options)
    limit = float(whole.total_use.cost)
    summary = evaluate(an_edit(), max_cost=limit, **options)
    assert [spot.kind for spot in summary.blind_spots] == ["suspect-task"]
    assert (summary.scores.broken_tasks, summary.exit_code) == ([], 1)
    assert len(summary.extra_pairs) < len(whole.extra_pairs)


def test_fixed_rounds_buy_no_extra_pair_and_name_the_task_that_stands_out():
    summary = evaluate(an_edit(), runs=3, judge_orders="one")
    assert not summary.extra_pairs
    assert "whether t3 (lost 3 of 3) is broken" in summary.blind_spots[0].detail


def test_rounds_added_afterwards_are_whole_and_the_task_stays_broken():
    before = evaluate(an_edit(), **GATED)
    rounds = before.rounds
    control.add_rounds(before.run, 1, Run.SERVER)
    work()
    report = as_json(summary_of(before.run))
    assert (report["pairs"]["scored"], report["brokenTasks"]) == (12 * (rounds + 1), ["t3"])
    assert report["avgDiff"] == pytest.approx(-3 / 12)


@pytest.mark.parametrize(
    ("options", "is_auto"),
    [
        ({"gate": "block-harm"}, True),
        ({"strict": True}, True),
        ({"strict": True, "runs": 1}, False),
        ({}, False),
    ],
)
def test_rounds_are_automatic_where_none_were_named_and_one_would_not_do(options, is_auto):
    summary = evaluate(planted.comparison(2, quality=-3), **options)
    assert summary.plan.options.is_auto == is_auto and (summary.verdict == "hurts") == is_auto
