"""One blind call for each answer, on a rubric."""

from xml.etree import ElementTree

import pytest

from evals.models import Call
from evals.plans.options import OptionError
from tests.formats.samples import criteria, evals
from tests.support.graded import block, graded_comparison, grading, marks, task_folder
from tests.support.planted import acting, comparison
from tests.support.runs import as_json, evaluate, rendered, report_of, start

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = grading()


def graded(*arguments, fresh=False, **skill):
    return evaluate(graded_comparison(*arguments, **skill), runner="chat", fresh=fresh)


@pytest.mark.parametrize(
    ("total", "delta", "outcome"),
    [
        (87, 55, "PASS"),
        (70, 10, "PASS"),
        (87, -2, "FAIL (delta -2 is below +10)"),
        (65, 15, "FAIL (total 65 is below 70)"),
        (65, 5, "FAIL (total 65 is below 70 and delta +5 is below +10)"),
    ],
)
def test_a_task_passes_on_its_total_and_its_delta(provider, total, delta, outcome):
    provider.respond = grading(baseline=total - delta)
    summary = graded(quality=total)

    (task,), passed = as_json(summary)["results"], outcome == "PASS"
    assert (task["contextTotal"], task["baselineTotal"]) == (total, total - delta)
    assert (task["pass"], report_of(summary).exit_code) == (passed, 0 if passed else 1)
    assert f"fix: {outcome}" in rendered(summary)
    assert (ElementTree.fromstring(rendered(summary, "junit")).find(".//failure") is None) == passed


def test_between_versions_only_the_threshold_applies():
    assert report_of(graded(baseline=89, quality=87)).exit_code == 0
    assert report_of(graded(baseline=40, quality=65)).exit_code == 1


def test_a_named_gate_takes_the_place_of_the_bars():
    summary = evaluate(graded_comparison(quality=65), runner="chat", gate="block-harm")
    assert (as_json(summary)["results"][0]["pass"], report_of(summary).exit_code) == (False, 0)


def test_adherence_counts_in_the_totals_but_not_in_the_effect():
    report = as_json(graded())
    adherence = report["results"][0]["dimensions"][1]
    figures = [adherence[key] for key in ("name", "max", "baseline", "context", "delta")]
    assert figures == ["skill_adherence", 25, 8, 21.75, 13.75]
    assert (report["effect"]["mean"], report["effect"]["scale"]) == (55 - 13.75, 100)


def test_both_arms_are_graded_with_the_same_prompt_and_only_the_judge_sees_the_rubric(provider):
    evaluate(graded_comparison(task_folder(rubric=criteria(context="MARK-KEY")), body="MARK-BODY"))

    def without_answer(seen):
        code = seen.text.rpartition("</answer-")[2][:16]
        return seen.text.replace(block(seen, "answer"), "").replace(code, "")

    first, second = (seen for seen in provider.requests if seen.is_judge)
    assert without_answer(first) == without_answer(second)
    assert "MARK-BODY" in block(first, "skill")
    assert all(("MARK-KEY" in seen.text) == seen.is_judge for seen in provider.requests)


def test_a_checklist_brings_its_own_bar_and_shows_the_judge_no_skill(provider):
    rubric = criteria({"calls": 60, "returns": 40}, "checklist", pass_threshold=90)
    summary = graded(task_folder(rubric=rubric), body="MARK-BODY")
    assert summary.grades[0].outcome == "FAIL (total 87 is below 90)"
    assert summary.run.effect.mean == pytest.approx(55)
    assert not any(seen.is_judge and "MARK-BODY" in seen.text for seen in provider.requests)


def test_each_case_is_graded_on_its_own_checks_and_sets_no_bar(provider):
    cases = evals({"assertions": ["Names a colour"]}, {"expectations": ["Names a fruit"]}, {})
    summary = graded({"evals.json": cases}, quality=10)
    labels = [[line.label for line in grade.dimensions] for grade in summary.grades.values()]
    assert labels == [["Names a colour"], ["Names a fruit"], ["A tidy note."]]
    assert "expectation_1" not in rendered(summary)
    assert (summary.grades[0].passed, report_of(summary).exit_code) == (False, 0)


@pytest.mark.parametrize("name", ["with", "new"])
def test_one_of_four_against_three_of_four_is_fifty_points_whatever_the_names(provider, name):
    def first_few(seen):
        met = int(block(seen, "answer").split()[1])
        return [mark | {"score": int(place < met)} for place, mark in enumerate(marks(seen))]

    provider.respond = grading(marks=first_few)
    suite = {"evals.json": evals({"assertions": list("abcd")})}
    assert graded(suite, baseline=1, quality=3, name=name).run.effect.mean == 50


def test_a_missing_dimension_is_asked_again(provider):
    slips = iter([1])
    provider.respond = grading(marks=lambda seen: marks(seen)[next(slips, 0) :])
    summary = graded()
    assert (summary.grades[0].total.delta, summary.usage["judge"].calls) == (55, 3)


def test_a_grading_that_stays_unusable_is_no_fail_and_no_zero(provider):
    provider.respond = grading(marks=lambda seen: marks(seen)[1:])
    summary = graded()
    (task,) = as_json(summary)["results"]
    assert (task["status"], report_of(summary).exit_code) == ("skipped", 2)
    assert "no score for correctness" in task["skipReason"] and "pass" not in task
    assert Call.objects.filter(usable=False).count() == 6


def test_the_trend_and_maturity_follow_the_earlier_runs_of_the_task():
    def task(quality):
        result = as_json(graded(quality=quality))["results"][0]
        return result["trend"], result["mature"]

    assert task(89) == (None, False)
    assert "Trend: ↑ +7 " in rendered(graded(quality=96))
    # Running it again reuses the answers, so it is no further evidence.
    assert task(96) == task(96) == (7, False)
    assert [task(97), task(95), task(100)] == [(1, False), (-2, True), (5, False)]


def test_a_trend_says_what_else_has_changed():
    graded(quality=89)
    assert "Meanwhile" not in rendered(graded(quality=96))
    longer = evaluate(graded_comparison(quality=97), runner="chat", max_tokens=9000)
    assert "Meanwhile the token limit changed." in longer.grades[0].remarks


def test_the_weakest_dimension_is_the_lowest_share_not_the_fewest_points(provider):
    def poorly_built(seen):
        return [m | {"score": 12} if m["name"] == "code_quality" else m for m in marks(seen)]

    provider.respond = grading(marks=poorly_built)
    assert "Weakest: code_quality, 12 of 20." in rendered(graded())


def test_the_scoring_can_be_overridden_either_way(provider):
    assert evaluate(comparison(1, quality=52), scoring="graded").scores.avg_diff == 20
    provider.respond = acting()
    summary = evaluate(graded_comparison(quality=2), runner="chat", scoring="pairwise")
    assert (summary.scores.avg_diff, summary.grades) == (2, {})
    with pytest.raises(OptionError, match="takes a judge"):
        start(scoring="graded", judge_provider="none")


def test_one_answer_reused_in_three_suites_is_not_three_flat_runs():
    suite = {}
    for name in ("fix", "more", "most"):
        suite |= task_folder(name)
        grade = graded(suite, quality=96).grades[0]
    assert (grade.task.id, grade.trend, grade.is_mature) == ("fix", None, False)
    assert graded(suite, quality=96, fresh=True).grades[0].earlier_totals == [(96, [])]
