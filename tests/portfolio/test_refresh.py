"""What is derived from runs never holds one up, and can always be made again."""

import pytest

from evals.models import Call, FrozenPlan, Pair, Run, RunStats, SkillStatus, run_changed
from evals.models.runs import plan_of
from evals.portfolio import refresh
from evals.portfolio.history import history_of, measured_runs
from skilleval_web.chores import do_chores
from tests.support import planted
from tests.support.graded import graded_comparison, grading
from tests.support.runs import as_json, evaluate

DAMAGED = {"damaged": True}


def portfolio():
    return list(SkillStatus.objects.values())


@pytest.mark.parametrize(
    "damage",
    [
        {RunStats: "data"},
        {RunStats: "data", FrozenPlan: "data"},
        {RunStats: "data", Pair: "outcome"},
        {Call: "reply"},
        {Call: "observations"},
        {SkillStatus: "trend"},
    ],
    ids=lambda damage: "+".join(f"{model.__name__}.{field}" for model, field in damage.items()),
)
def test_an_unreadable_old_row_stops_no_new_run_nor_its_report_and_status(provider, damage):
    provider.respond = grading()
    evaluate(graded_comparison(quality=65))
    for model, field in damage.items():
        model.objects.update(**{field: DAMAGED})
    plan_of.cache_clear()

    new = evaluate(graded_comparison(quality=87))

    assert new.run.status == "done"
    assert as_json(new)["results"][0]["contextTotal"] == 87
    assert SkillStatus.objects.get().run == new.run


def test_unreadable_stats_are_made_anew_so_that_the_history_stays_whole():
    first = evaluate(planted.comparison(quality=3)).run
    RunStats.objects.update(data=DAMAGED)

    assert [run for run, _ in history_of(measured_runs(first.candidate.skill))] == [first]


def test_a_bug_in_the_portfolio_leaves_a_run_its_result(monkeypatch):
    monkeypatch.setattr(refresh, "advise", lambda *_: 1 / 0)

    run = evaluate(gate="prove-help", runs=2).run

    assert (run.status, run.verdict, run.exit_code) == ("done", "helps", 0)


def test_a_refresh_that_a_crash_prevented_is_caught_up_on(monkeypatch):
    with monkeypatch.context() as crash:
        crash.setattr(run_changed, "send_robust", lambda *_, **__: None)
        run = evaluate().run
    assert SkillStatus.objects.get().run is None

    do_chores()

    assert SkillStatus.objects.get().run == run
    assert not Run.objects.filter(needs_refresh=True).exists()


def test_a_tick_does_not_repeat_a_refresh_that_is_under_way(monkeypatch):
    evaluate()
    Run.objects.update(needs_refresh=True)
    begun = []

    def outlasting_a_tick(run_id):
        begun.append(run_id)
        refresh.refresh_outdated()

    monkeypatch.setattr(refresh, "refresh_run", outlasting_a_tick)
    refresh.refresh_outdated()

    assert len(begun) == 1


def test_a_rebuild_restores_all_that_is_derived():
    for quality in (3, -3):
        evaluate(planted.comparison(quality=quality))
    before, headlines = portfolio(), set(Run.objects.values_list("headline"))
    RunStats.objects.all().delete()
    SkillStatus.objects.all().delete()
    Run.objects.update(headline="")

    assert refresh.rebuild() == 0

    assert portfolio() == before
    assert set(Run.objects.values_list("headline")) == headlines


def test_a_rebuild_counts_a_run_that_it_cannot_read_and_goes_on():
    broken, sound = evaluate().run, evaluate(planted.comparison(quality=3)).run
    FrozenPlan.objects.filter(run=broken).update(data=DAMAGED)
    plan_of.cache_clear()
    SkillStatus.objects.all().delete()

    assert refresh.rebuild() == 1
    assert SkillStatus.objects.get().run == sound
