import itertools

import pytest
import yaml

from evals.models import Review
from evals.plans.options import OptionError, Options
from evals.services import Origin
from skilleval_web.judge_labels import judge_check
from tests.formats.samples import upload
from tests.support.fake_provider import Fail
from tests.support.graded import block
from tests.support.planted import acting, comparison, judgement, verdict
from tests.support.runs import (
    MODELS,
    as_json,
    evaluate,
    rendered,
    report_of,
    start_run,
    summary_of,
    work,
)

pytestmark = pytest.mark.django_db(transaction=True)

GOOD, POOR = "QUALITY 2", "QUALITY 0, at great length"
PAIRS = [
    {"id": "first", "task": "Hi", "outputA": GOOD, "outputB": POOR, "expectedWinner": "A"},
    {"id": "second", "task": "Hi", "outputA": POOR, "outputB": GOOD, "expectedWinner": "B"},
]
FILE = upload({"mine.yaml": yaml.safe_dump({"calibration": PAIRS})})


def checked(file=FILE, reviews=False, **options):
    job = judge_check(
        file, reviews, Options(judge_model=MODELS["judge_model"], **options)
    ).requests[0]
    run = start_run(job, Origin())
    work()
    return summary_of(run)


def habits(summary):
    report = as_json(summary)
    rates = [report[key] for key in ("accuracy", "orderAgreement", "choseLonger")]
    return [rate and rate["share"] for rate in rates]


def the_longer(seen):
    return verdict(max("AB", key=lambda side: len(block(seen, f"answer-{side}"))))


@pytest.mark.parametrize(
    ("judge", "expected"),
    [(judgement, [1, 1, 0]), (the_longer, [0, 1, 1]), (lambda seen: verdict("A"), [0, 0, None])],
)
def test_accuracy_order_agreement_and_taste_for_length_tell_judges_apart(provider, judge, expected):
    provider.respond = judge
    assert habits(checked(runs=1)) == expected


def test_each_pair_is_put_ten_times_in_both_orders_counts_once_and_is_never_reused(provider):
    provider.respond = judgement
    checked(runs=1)
    report = as_json(checked())
    assert (report["replies"], report["accuracy"]["cases"]) == (40, 2)
    assert len(provider.requests) == 44


@pytest.mark.parametrize(("slips", "exit_code"), [(3, 0), (4, 1)])
def test_it_fails_at_a_tenth_unusable_though_asking_again_mended_each(provider, slips, exit_code):
    numbers, bad = itertools.count(), range(0, 2 * slips, 2)
    provider.respond = lambda seen: "Hmm." if next(numbers) in bad else judgement(seen)
    summary = checked(runs=9, concurrency=1)
    assert as_json(summary)["unusableShare"] == round(slips / (36 + slips), 4)
    assert report_of(summary).exit_code == exit_code


def test_an_outage_neither_passes_nor_fails_the_judge(provider):
    provider.respond = lambda seen: Fail(400)
    summary = checked(runs=1)
    assert (report_of(summary).exit_code, as_json(summary)["accuracy"]) == (2, None)


def test_the_bundled_set_cannot_be_passed_by_length_and_says_who_labelled_it(provider):
    provider.respond = the_longer
    summary = checked(None, runs=1)
    assert habits(summary)[0] <= 0.6
    assert "model-labelled" in rendered(summary)


def test_a_miss_is_explained_in_the_files_own_letters(provider):
    provider.respond = lambda seen: the_longer(seen).replace("Clearer.", "A is first.")
    text = rendered(checked(runs=1))
    assert "outputA is first." in text and "baseline" not in text


def test_the_teams_reviews_serve_as_labels(provider):
    provider.respond = acting()
    pairs = evaluate(comparison(4)).pairs
    with pytest.raises(OptionError, match="Nobody has reviewed"):
        checked(None, reviews=True)
    for pair, winner in zip(pairs, ["candidate"] * 3 + ["baseline"], strict=True):
        Review.objects.create(pair_id=pair.id, reviewer="editor", winner=winner)
    assert habits(checked(None, reviews=True, runs=1))[0] == 0.75
