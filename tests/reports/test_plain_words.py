"""A report says what happened in terms that a colleague can read."""

import itertools

import pytest

from judges.naming import with_names
from tests.support import planted
from tests.support.runs import as_json, evaluate, rendered, report_of

CITING = [
    {
        "id": f"t{n}",
        "prompt": f"Q{n}?",
        "assertions": {"must_contain": ["Source"], "max_length": 99},
    }
    for n in range(4)
]


def test_where_checks_decide_it_leads_with_pass_rates(transactional_db, provider):
    provider.respond = lambda seen: "Source: log" if "QUALITY" in seen.system else "Trust me."
    report = as_json(evaluate(planted.comparison(CITING), judge_provider="none"))
    assert report["headline"].endswith("passed 100% of their checks with it, and 50% without.")
    assert report["passRates"] == {"baseline": 0.5, "candidate": 1}


def test_a_tie_is_no_loss(transactional_db, provider):
    provider.respond = planted.acting()
    report = as_json(evaluate(planted.comparison(5, quality=0)))
    assert report["headline"].endswith("better in 0 of 5 comparisons, worse in 0 and as good in 5.")
    assert report["passRates"] is None


def test_no_clean_round_is_quoted_above_a_failed_check(transactional_db, provider):
    replies = itertools.cycle(["Source: log", "Source: log", "Trust me."])
    provider.respond = lambda seen: next(replies) if "QUALITY" in seen.system else "Trust me."
    summary = evaluate(planted.comparison(CITING[:1]), judge_provider="none", runs=3)
    reason, miss = report_of(summary).tables[0].rows[0].cells[-1].split("\n")
    assert "passed 83% of their checks" in reason and miss.startswith("✗")


@pytest.mark.parametrize("form", ["text", "markdown", "junit", "json"])
def test_a_judges_reason_calls_the_sides_by_name(form, transactional_db, provider):
    def judge(seen):
        first, second = planted.qualities(seen.messages[-1][1])[-2:]
        winner, loser = "AB" if first > second else "BA"
        return planted.verdict(winner, rationale=f"{winner} is clearer than {loser}.")

    provider.respond = planted.acting(judge=judge)
    text = " ".join(rendered(evaluate(planted.comparison(1)), form).split())
    assert "The answer with greeter is clearer than the answer without greeter." in text


@pytest.mark.parametrize(
    ("reason", "named"),
    [
        ("Answer B cites it, while A guesses.", "The new one cites it, while the old one guesses."),
        ("A short list helps, and B has one.", "A short list helps, and the new one has one."),
        (
            "Both fill column B.",
            "Both fill column B. (A is the old one, and B is the new one.)",
        ),
    ],
)
def test_a_letter_is_replaced_only_where_it_surely_names_an_answer(reason, named):
    assert with_names(reason, "the old one", "the new one") == named
