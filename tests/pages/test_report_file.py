"""`--format html` is one page, which can be sent to anyone."""

import pytest

from skilleval_web import report_forms
from tests.support import planted
from tests.support.made_work import TEST_OUTPUT, made, run_that_made
from tests.support.runs import evaluate, report_of

MARKUP = '</pre><script>document.title = "ran"</script><img src="b.png" onerror="c()">'


@pytest.fixture(autouse=True)
def _acting(transactional_db, provider):
    provider.respond = planted.acting()


def html(summary):
    return report_forms.rendered(summary.run, report_of(summary), "html")


@pytest.fixture
def saved(tmp_path):
    """This comes before the browser, beside which Django makes no query."""
    path = tmp_path / "report.html"
    path.write_text(html(run_that_made(made(passes=False, output=MARKUP, text=MARKUP))), "utf-8")
    return path.as_uri()


def test_it_has_the_answers_actions_checks_and_pictures():
    text = html(run_that_made())
    expected = ("QUALITY 2", TEST_OUTPUT, "=SUM(", 'src="data:image/')
    assert [each for each in expected if each not in text] == []


def test_it_loads_nothing_and_a_models_markup_stays_text(saved, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(saved)
    assert MARKUP in page.text_content("main")
    assert (asked, page.locator("script").count()) == ([saved], 0)


def test_what_does_not_fit_is_counted_and_every_task_comes_first(monkeypatch):
    monkeypatch.setattr(report_forms, "MOST_PAIRS", 3)
    text = html(evaluate(planted.comparison(3), runs=2))
    assert [text.count(f"<b>t{number}</b>") for number in (1, 2, 3)] == [1, 1, 1]
    assert "3 more pairs of answers did not fit" in text
