import json
from pathlib import Path

import jsonschema
import pytest

from evals.plans.options import Options
from evals.reports.schema import json_schema
from evals.services import Origin
from skilleval_web.judge_labels import judge_check
from tests.support.fake_provider import Fail
from tests.support.graded import graded_comparison, grading
from tests.support.planted import acting, comparison, verdict
from tests.support.runs import MODELS, as_json, evaluate, start_run, summary_of, work

PUBLISHED = json.loads((Path(__file__).parents[2] / "docs/schemas/report.schema.json").read_text())


def test_the_published_schema_is_current():
    assert json_schema() == PUBLISHED, "python -m evals.reports.schema writes it"


def a_judge_check():
    run = start_run(judge_check(None, False, Options(**MODELS, runs=1)).requests[0], Origin())
    work()
    return summary_of(run)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("respond", "run"),
    [
        (acting(), lambda: evaluate(comparison(1, baseline={"quality": 1}), runs=2)),
        (acting(), lambda: evaluate(comparison(1, baseline={}))),
        (grading(), lambda: evaluate(graded_comparison(), runner="chat", runs=2)),
        (lambda seen: Fail(400), lambda: evaluate(comparison(1), runs=2)),
        (lambda seen: verdict("A"), a_judge_check),
    ],
    ids=["versions", "alike", "graded", "incomplete", "judge"],
)
def test_real_reports_fit_it(provider, respond, run):
    provider.respond = respond
    report = as_json(run())
    jsonschema.validate(report, PUBLISHED)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report | {"gate": None}, PUBLISHED)
