from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from evals.reports.render.formats import RENDERERS
from tests.support.fake_provider import Fail
from tests.support.planted import acting, comparison, verdict
from tests.support.runs import as_json, evaluate, rendered

pytestmark = pytest.mark.django_db(transaction=True)

NPM_KEYS = {
    "skillName",
    "model",
    "judgeModel",
    "totalTasks",
    "avgDiff",
    "tasksImproved",
    "tasksHurt",
    "tasksNeutral",
    "tasksSkipped",
    "overallConfidence",
    "estimatedCost",
    "results",
    "runs",
}
NPM_TASK_KEYS = {
    "taskId",
    "status",
    "diff",
    "withSkillScore",
    "withoutSkillScore",
    "confidence",
    "reasoning",
    "scores",
    "mean",
    "stddev",
    "min",
    "max",
    "runs",
}
HOSTILE = '<script src="x"></script> [bold]![i](http://x/i) @team | `` \x1b[2J\x00 ]]> Привет'


def test_the_json_report_has_the_npm_tools_keys_and_ours(provider):
    provider.respond = lambda s: Fail(400) if "Question 10?" in s.text else acting()(s)
    report = as_json(evaluate(comparison(10), fail_below=2.5))
    scored, skipped = report["results"][0], report["results"][9]
    assert set(report) >= NPM_KEYS and set(scored) >= NPM_TASK_KEYS
    assert (scored["withSkillScore"], scored["withoutSkillScore"]) == (2.5, 0.5)
    assert skipped["status"] == "skipped" and "400" in skipped["skipReason"]
    assert "diff" not in skipped
    assert (report["totalTasks"], report["tasksSkipped"], report["runs"]) == (9, 1, 1)
    assert (report["verdict"], report["pairs"]) == ("helps", {"scored": 9, "unscored": 1})
    assert report["effect"] == {"mean": 2, "low": 0.8137, "high": 3, "scale": 3}
    assert report["gate"] == {"passed": False, "reasons": ["effectiveness +2.00 is below 2.5"]}


def test_several_rounds_add_each_rounds_report_and_the_aggregate(provider):
    provider.respond = acting()
    report = as_json(evaluate(comparison(2), runs=3))
    assert [each["run"] for each in report["runs"]] == [1, 2, 3]
    assert set(report["runs"][0]["report"]) >= NPM_KEYS
    costs = [each["report"]["estimatedCost"] for each in report["runs"]]
    assert sum(costs) == pytest.approx(report["estimatedCost"])
    aggregate = report["aggregate"]
    assert (aggregate["totalRuns"], aggregate["totalSamples"], aggregate["medianDiff"]) == (3, 6, 2)
    assert (aggregate["tasks"][0]["taskId"], report["overallConfidence"]) == ("t1", "HIGH")


def test_a_comparison_adds_the_head_to_head(provider):
    provider.respond = acting()
    report = as_json(evaluate(comparison(2, name="new", baseline={"name": "old", "quality": 1})))
    keys = ("skillAName", "skillBName", "tasksAWon", "tasksBWon", "overallWinner")
    assert [report[key] for key in keys] == ["old", "new", 0, 2, "B"]
    assert (report["results"][0]["skillAScore"], report["results"][0]["skillBScore"]) == (1, 2)


def test_in_junit_a_worse_task_fails_and_an_unscored_one_is_an_error(provider):
    provider.respond = lambda s: Fail(400) if "Question 2?" in s.text else acting()(s)
    suite = ElementTree.fromstring(rendered(evaluate(comparison(2, quality=-2), runs=8), "junit"))[
        0
    ]
    marks = {case.get("name"): case[0].tag for case in suite.iter("testcase")}
    assert marks == {"t1": "failure", "t2": "error"}
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", "1", "1")


def test_a_models_text_stays_text_in_every_format(provider):
    provider.respond = acting(lambda seen: HOSTILE, lambda seen: verdict("A", 1, HOSTILE))
    summary = evaluate(comparison([{"id": "<b>|x", "prompt": "Hi"}]))
    reports = {form: rendered(summary, form) for form in RENDERERS}
    assert all("Привет" in text and "\x1b" not in text for text in reports.values())
    assert "[bold]" in reports["text"]
    assert "<script" in ElementTree.fromstring(reports["junit"]).findtext(".//testcase/system-out")
    html = MarkdownIt("commonmark").enable("table").render(reports["markdown"])
    assert html.count("<td") == 4 and "Привет" in html
    assert not any(tag in html for tag in ("<script", "<img", "<a ", "<b>"))
