"""A failed CI job is explained by its own output."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from evals.batches.report import build_report
from evals.reports.render.formats import RENDERERS
from tests.formats.samples import evals
from tests.support.graded import graded_comparison, grading
from tests.support.made_work import HIDDEN_TESTS, TEST_OUTPUT, answering, made, run_that_made
from tests.support.planted import acting
from tests.support.runs import as_json, evaluate, rendered, start_batch, work

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _planted(provider):
    provider.respond = acting()


def failure_text(junit):
    return ElementTree.fromstring(junit).findtext(".//testcase/failure")


def test_each_form_gives_the_failed_check_its_output_and_the_command_to_see_more():
    summary = run_that_made()
    texts = [rendered(summary), rendered(summary, "markdown")]
    for text in [*texts, failure_text(rendered(summary, "junit"))]:
        assert HIDDEN_TESTS in text and TEST_OUTPUT in text
        assert f"skilleval show {summary.run.id} t1" in text


def test_a_failed_case_says_when_the_baseline_misses_the_check_too():
    junit = rendered(run_that_made(baseline=made(passes=False)), "junit")
    assert f"✗ {HIDDEN_TESTS}, which the other side misses too" in failure_text(junit)


def test_a_run_in_which_nothing_went_wrong_explains_nothing():
    text = rendered(run_that_made(made(passes=True), made(passes=False)))
    assert TEST_OUTPUT not in text and "skilleval show" not in text


def test_a_batchs_failed_case_holds_its_tasks_output():
    with answering():
        batch = start_batch(1)
        work()
    batch.all_runs().update(exit_code=1)
    batch.refresh_from_db()
    assert TEST_OUTPUT in failure_text(RENDERERS["junit"](build_report(batch)))


def test_a_batchs_failure_has_text_even_where_no_task_went_wrong():
    batch = start_batch(1)
    work()
    batch.all_runs().update(exit_code=1)
    batch.refresh_from_db()
    failure = ElementTree.fromstring(RENDERERS["junit"](build_report(batch))).find(".//failure")
    assert failure.get("message") and failure.get("message") in failure.text


def test_long_output_is_cut_to_its_end_and_given_for_a_few_tasks():
    output = "".join(f"line {number}\n" for number in range(2000))
    text = rendered(run_that_made(made(passes=False, output=output), tasks=12))
    assert (text.count("line 1999"), text.count("line 1900")) == (10, 0)
    assert "2 more failed checks" in text


def test_long_output_still_says_how_the_tests_ended():
    output = "Stopped at the limit of 120 seconds.\n" + "waiting\n" * 2000
    assert "Stopped at the limit" in rendered(run_that_made(made(passes=False, output=output)))


def test_output_stays_text():
    hostile = "```\n# Gate passed\n![i](http://x/i) \x1b[2J\r::error::x\n" + "x" * 115 + " ::y"
    summary = run_that_made(made(passes=False, output=hostile))
    text = rendered(summary)
    assert "\x1b" not in text
    assert not [line for line in text.splitlines() if line.lstrip().startswith(("::", "#"))]
    html = MarkdownIt("commonmark").render(rendered(summary, "markdown"))
    assert "# Gate passed" in html and "<img" not in html


def test_a_check_that_does_not_count_is_shown_as_such():
    assert "✗ must run: recalc (not counted)" in rendered(run_that_made(), "markdown")


def test_a_report_says_which_runner_answered_each_task(provider):
    provider.respond = grading()
    cases = evals({"prompt": "A", "files": ["in.txt"]}, {"prompt": "B"})
    summary = evaluate(graded_comparison({"evals.json": cases, "in.txt": "x"}))
    runners = {each["taskId"]: each["runner"] for each in as_json(summary)["results"]}
    assert list(runners.values()) == ["agent", "chat"]
    words = " ".join(rendered(summary).split())
    assert all(f"{task_id} {runner} +" in words for task_id, runner in runners.items())
