"""Replies as they really come."""

import csv
import io
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from evals.models import Call
from evals.reports.render.csv_export import as_csv
from judges.values import storable
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.graded import block
from tests.support.planted import acting, comparison, verdict
from tests.support.runs import as_json, evaluate, rendered

pytestmark = pytest.mark.django_db(transaction=True)

CLAUDE = "claude-haiku-4-5"
# Its service speaks Chat Completions, where content may be null and reasoning has its own field.
COMPATIBLE = "deepseek:any"


@pytest.fixture(autouse=True)
def _compatible(provider, monkeypatch):
    for name, value in provider.env_for("deepseek").items():
        monkeypatch.setenv(name, value)


def test_a_verdict_is_read_from_the_text_and_not_from_the_thinking(provider):
    provider.respond = acting(judge=lambda s: Say(planted.judgement(s), thinking=verdict("tie")))
    assert evaluate(comparison(1), judge_model=CLAUDE).scores.avg_diff == 2


@pytest.mark.parametrize(("reply", "calls"), [(Say(""), 6), (Say(verdict("A"), stop="cut-off"), 2)])
def test_a_judge_with_no_content_or_a_cut_off_verdict_gives_no_tie(provider, reply, calls):
    provider.respond = acting(judge=lambda seen: reply)
    report = as_json(evaluate(comparison(1), judge_model=CLAUDE))
    assert (report["pairs"]["unscored"], report["tasksNeutral"]) == (1, 0)
    assert [call.reply["text"] for call in Call.objects.filter(usable=False)] == [
        reply.text
    ] * calls


def test_an_answer_spent_on_reasoning_is_unscored_and_its_tokens_are_counted(provider):
    spent = Say("", stop="cut-off", thinking="Hmm.", output_tokens=500)
    provider.respond = acting(
        lambda s: spent if "QUALITY" in s.system else "Hi", lambda s: verdict("A")
    )
    report = as_json(evaluate(comparison(1), model=COMPATIBLE, max_tokens=500))

    assert (report["pairs"]["unscored"], report["usage"]["candidate"]["outputTokens"]) == (1, 500)
    (spot,) = report["blindSpots"]
    assert "500 tokens" in spot["detail"] and "--max-tokens" in spot["fix"]


def test_reasoning_is_neither_checked_nor_judged(provider):
    provider.respond = acting(lambda s: Say("apple", thinking="not pear"), lambda s: verdict("tie"))
    task = {"id": "t", "prompt": "Fruit?", "assertions": {"must_not_contain": ["pear"]}}
    summary = evaluate(comparison([task]), model=COMPATIBLE)
    assert as_json(summary)["results"][0]["assertionsPassed"]
    assert block(provider.requests[-1], "answer-A") == "apple"


MARKUP = ["`", "|", "\\", "<b>", "]]>", "[red]", "[/", "\r", "\n\n", '"', "\x1b[2J", "\ud800", "\0"]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.text() | st.sampled_from(MARKUP), max_size=8).map("".join))
@example("a\0b")
@example("\\| <b> \\\\| <b>")
@example("=cmd()")
def test_any_text_survives_storage_and_every_format(provider, text):
    provider.respond = acting(lambda seen: text, lambda seen: verdict("tie", 0, text))
    summary = evaluate(comparison(1), fresh=True)

    assert as_json(summary)["results"][0]["reasoning"].startswith(storable(text))
    assert "\x1b" not in rendered(summary)
    assert len(ElementTree.fromstring(rendered(summary, "junit")).findall(".//testcase")) == 1
    html = MarkdownIt("commonmark").enable("table").render(rendered(summary, "markdown"))
    assert html.count("<td") == 4 and "<b>" not in html
    (row,) = csv.DictReader(io.StringIO(as_csv(summary.run).decode("utf-8-sig"), newline=""))
    assert row["candidate_answer"] in (storable(text), f"'{storable(text)}")
    assert not row["candidate_answer"].startswith("=")
