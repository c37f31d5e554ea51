from itertools import count

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.skills.skill import read_skill
from evals.formats.trigger_set import read_trigger_set
from evals.kinds.stored_reports import run_report
from evals.kinds.triggers.plan import triggers_request
from evals.kinds.triggers.steps import SkillListing
from evals.models import SkillStatus
from evals.plans.options import Options
from evals.portfolio.entries import team_listings
from evals.reports.schema import TriggerReport
from evals.services import Origin
from tests.support import planted
from tests.support.fake_provider import Fail, Say
from tests.support.library import choice, queries_text, skill_text
from tests.support.runs import evaluate, start_run, work

SHEETS = SkillListing(
    name="sheets", description="Use for tables & <charts>.", queries=("MARK-QUERY",)
)


def queries(text):
    return read_trigger_set(Bundle.from_uploads([("queries.json", text.encode())]))[0]


def check(should=(), should_not=(), model="gpt-6-luna", runs=3, description="Use for pdf."):
    text = skill_text("greeter", description=description)
    skill = read_skill(Bundle.from_uploads([("SKILL.md", text.encode())]))
    asked = queries(queries_text(should, should_not))
    run = start_run(
        triggers_request(skill, asked, [SHEETS], Options(model=model, runs=runs)), Origin()
    )
    work()
    run.refresh_from_db()
    return run.exit_code, TriggerReport.model_validate_json(run_report(run).json())


@pytest.mark.parametrize("model", ["gpt-6-luna", "claude-haiku-4-5", "gemini-3.5-flash"])
def test_every_protocol_is_offered_only_names_and_descriptions(provider, model):
    code, report = check(["read my pdf", "sum these tables"], ["joke about pdf", "say hi"], model)
    assert (code, report.recall.share, report.false_triggers.share) == (0, 0.5, 0.5)
    assert [query.taken_by for query in report.queries] == [{}, {"sheets": 3}, {}, {}]
    assert [seen.tools for seen in provider.requests] == [["load_skill"]] * 12
    assert not any("MARK" in str(seen.body) for seen in provider.requests)


def test_a_skill_with_paths_is_offered_for_a_query_that_names_such_a_file():
    should = ["src/ui/a.tsx, as a pdf", "`docs/a.md` as a pdf", "lib/a.ts as a pdf", "a pdf"]
    _, report = check(should, runs=1, description='Use for pdf.\npaths: "src/**/*.{ts,tsx}, docs"')
    assert [query.triggered for query in report.queries] == [1, 1, 0, 0]
    assert [each.paths for each in team_listings("default")] == [("src/**/*.{ts,tsx}", "docs")]


def test_the_interval_counts_queries_and_not_their_repeats():
    once, often = (check(["a pdf", "the pdf"], runs=runs)[1].recall for runs in (1, 5))
    assert once == often and (once.low, once.high) == pytest.approx((0.342, 1), abs=0.001)


@pytest.mark.parametrize(
    "failure",
    [Fail(500), Say("", stop="cut-off"), Say("", tool_calls=[("load_skill", {})])],
    ids=["server error", "cut off", "no name"],
)
def test_a_failed_call_is_an_error_and_not_a_correct_non_trigger(provider, failure):
    provider.respond = lambda seen: failure
    code, report = check(should_not=["say hi"], runs=1)
    (query,) = report.queries
    assert (code, report.false_triggers, query.errors, query.repeats) == (2, None, 1, 0)


def test_a_few_failed_calls_do_not_lower_recall(provider):
    provider.respond = lambda seen: Fail(500) if "0" in seen.messages[-1][1] else choice(seen)
    code, report = check([f"{number} pdf" for number in range(10)], runs=1)
    assert (code, report.recall.share, report.recall.cases) == (0, 1, 9)


def test_a_skill_that_is_never_picked_has_no_recall_and_no_precision():
    _, report = check(["one", "two"], ["three", "four"])
    assert (report.recall.share, report.precision) == (0, None)


def test_a_helpful_skill_that_is_not_loaded_needs_fixing_until_its_description_is():
    evaluate(planted.comparison(quality=3, body=skill_text("greeter").partition("3.\n")[2]))
    asked = [f"{number} forms" for number in range(5)]
    check(asked[:1], runs=1)
    assert SkillStatus.objects.get().advice == "keep"
    _, report = check(asked, runs=1)
    standing = SkillStatus.objects.get()
    assert (standing.advice, standing.evidence_id) == ("fix", report.id)
    check(asked, runs=1, description="Use for forms.")
    assert SkillStatus.objects.get().advice == "keep"


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        '[{"query": "a"}]',
        '[{"query": "", "should_trigger": true}]',
        '[{"query": "a", "should_trigger": true}, {"query": "a", "should_trigger": false}]',
    ],
)
def test_a_trigger_set_that_cannot_be_scored_is_refused(text):
    with pytest.raises(InputError):
        queries(text)


@pytest.mark.parametrize(
    ("loads", "verdict", "repeats"),
    [
        (lambda n: n % 6 == 0, "hurts", 6),
        (lambda n: n > 1, "", 24),
        (lambda n: True, "", 3),
    ],
    ids=["a loss", "bad luck", "no change"],
)
def test_a_suspected_loss_of_recall_gets_more_repeats(provider, loads, verdict, repeats):
    asked = count()

    def respond(seen):
        is_loaded = "Old" in seen.system or loads(next(asked))
        return Say("", tool_calls=[("load_skill", {"name": "greeter"})]) if is_loaded else "No."

    provider.respond = respond
    old, new = (
        read_skill(Bundle.from_uploads([("SKILL.md", skill_text("greeter", 1, each).encode())]))
        for each in ("Old.", "New.")
    )
    options = Options(model="gpt-6-luna", strict=True)
    run = start_run(triggers_request(new, queries(queries_text("ab")), [], options, old), Origin())
    work()
    run.refresh_from_db()
    report = TriggerReport.model_validate_json(run_report(run).json())
    assert (run.verdict, run.blind_spots, run.exit_code) == (verdict, [], int(bool(verdict)))
    assert {query.repeats for query in report.queries} == {repeats}
