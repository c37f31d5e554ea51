"""A task is called better or worse only on proof, in every form of a report."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from evals.kinds.comparison.task_changes import task_changes
from tests.support import planted
from tests.support.runs import as_json, evaluate, rendered, report_of

pytestmark = pytest.mark.django_db(transaction=True)


def scoring(scores_by_task):
    """The skill's answers to each task have these qualities in turn, and then the last again."""
    asked = Counter()

    def answer(seen):
        if "QUALITY" not in seen.system:
            return "QUALITY 0"
        task = int(re.search(r"Question (\d+)", seen.text)[1])
        scores = scores_by_task[task - 1]
        asked[task] += 1
        return f"QUALITY {scores[min(asked[task], len(scores)) - 1]}"

    return planted.acting(answer)


def failures_in(summary):
    cases = ElementTree.fromstring(rendered(summary, "junit")).iter("testcase")
    return [case.get("name") for case in cases if case.find("failure") is not None]


def measure(provider, scores_by_task, **options):
    provider.respond = scoring(scores_by_task)
    return evaluate(planted.comparison(len(scores_by_task)), judge_orders="one", **options)


def test_a_few_pairs_are_given_as_counts_and_fail_no_test(provider):
    summary = measure(provider, [[2, 2, -2], [-2], [2], [0]], runs=3)
    report = as_json(summary)
    assert {each["direction"] for each in report["results"]} == {"undecided"}
    assert (report["tasksImproved"], report["tasksHurt"], failures_in(summary)) == (2, 1, [])
    assert {row.tone for row in report_of(summary).tables[0].rows} == {""}
    for form in ("text", "markdown"):
        text = rendered(summary, form)
        assert "won 2, lost 1 of 3" in text and not re.search("improved|hurt", text)


def test_enough_pairs_prove_a_direction(provider):
    summary = measure(provider, [[2], [-2], [2, -2, 0], [0]], runs=9)
    found = [each["direction"] for each in as_json(summary)["results"]]
    assert (found, failures_in(summary)) == (["better", "worse", "undecided", "undecided"], ["t2"])


def test_a_task_that_extra_pairs_have_cleared_does_not_lead(provider):
    summary = measure(provider, [[-1, 3], [0], *[[3]] * 10], runs="auto")
    assert summary.extra_pairs and summary.scores.tasks[0].effect == -1
    assert summary.scores.tasks[0].status == "undecided" and failures_in(summary) == []


def test_a_suite_that_hurts_fails_as_a_whole_though_no_task_is_proven_worse(provider):
    assert failures_in(measure(provider, [[-3]] * 6)) == ["The whole suite"]


def test_a_failed_check_is_a_failure_at_once(provider):
    provider.respond = planted.acting()
    task = {"id": "a", "prompt": "Hi.", "assertions": {"must_contain": "QUALITY 0"}}
    assert failures_in(evaluate(planted.comparison([task]))) == ["a"]


@pytest.mark.parametrize(("rounds", "label"), [(2, "undecided"), (5, "worse")])
def test_a_change_between_two_runs_needs_proof_too(provider, rounds, label):
    before = measure(provider, [[2], [2]], runs=rounds)
    after = measure(provider, [[-2], [2]], runs=rounds, fresh=True)
    assert [each.label for each in task_changes(before, after)] == [label, "undecided"]
