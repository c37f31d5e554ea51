"""Each text is stored once, and old evidence can be dropped without losing a result."""

import zlib
from base64 import b64encode
from datetime import timedelta

import pytest
from django.utils import timezone

from evals.engine.runs import control
from evals.engine.storage import pruning
from evals.engine.storage.sizes import database_bytes, sizes
from evals.engine.storage.versions import delete_skill
from evals.kinds.stored_reports import run_report
from evals.models import (
    Call,
    Pair,
    Policy,
    Review,
    Run,
    SkillStatus,
    Spend,
    Step,
    StoredReport,
    StoredText,
)
from evals.models.texts import Packer, unpack
from evals.plans.rules import Rules
from evals.portfolio import refresh
from evals.reports.render.csv_export import as_csv
from evals.runners.limits import Limits
from tests.support.bulk import long_session, prose
from tests.support.fake_provider import Fail
from tests.support.graded import graded_comparison
from tests.support.made_work import made, run_that_made
from tests.support.planted import acting, answer, comparison
from tests.support.runs import evaluate, start, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)

MARK = "EVIDENCE-MARK"
SKILL = prose(20_000, "skill")


@pytest.fixture(autouse=True)
def _long_answers(provider):
    provider.respond = acting(lambda seen: f"{MARK} {prose(800, seen.text)} {answer(seen)}")


def everything_stored():
    texts = [zlib.decompress(each.compressed).decode() for each in StoredText.objects.all()]
    calls = Call.objects.values_list("request", "reply", "observations")
    reports = [zlib.decompress(each.report).decode() for each in StoredReport.objects.all()]
    results = [*Step.objects.values_list("result"), *Pair.objects.values_list("outcome")]
    return str([texts, list(calls), results, reports])


def aged(run, days=100):
    run.all_runs().update(ended_at=timezone.now() - timedelta(days=days))
    run.refresh_from_db()
    return run


def test_more_calls_and_more_runs_store_the_skill_no_more_often():
    evaluate(comparison(6, body=SKILL))
    copies = everything_stored().count(SKILL[:200])
    for _ in range(2):
        evaluate(comparison(6, body=SKILL), runs=2, fresh=True)
    assert everything_stored().count(SKILL[:200]) == copies


def test_an_answer_is_stored_once_though_two_judgements_quote_it():
    evaluate(comparison(6))
    assert everything_stored().count(MARK) == 12


def test_an_agents_session_grows_in_proportion_to_its_turns(provider):
    added = []
    for turns in (5, 20):
        before = len(everything_stored())
        provider.respond = long_session(turns)
        evaluate(
            graded_comparison(body=str(turns) * turns),
            rules=Rules(limits=Limits(max_turns=turns + 1)),
        )
        added.append(len(everything_stored()) - before)
    assert added[1] < 5 * added[0]


@pytest.mark.parametrize(
    "document",
    [{"text": "x" * 500}, ["<a-0123456789abcdef>\n" + "é" * 500], {"$parts": "mine"}, None],
)
def test_a_packed_document_comes_back_as_it_was(document):
    packer = Packer()
    packed = packer.pack(document)
    packer.save()
    assert unpack(packed) == document


def test_pruning_drops_the_evidence_and_keeps_all_that_was_learned():
    run = aged(evaluate(comparison(body=SKILL), runs=2).run)

    def learned():
        refresh.rebuild()
        rows = [list(model.objects.values()) for model in (SkillStatus, Spend)]
        return run_report(Run.objects.get()).json(), rows

    before = learned()
    assert pruning.prune(days=90) == 1
    assert MARK not in everything_stored()
    assert learned() == before
    assert as_csv(run).count(b'"scored"') == 12
    assert pruning.prune(days=90) == 0


def test_pruning_spares_recent_runs_and_the_calls_that_they_reuse():
    aged(evaluate().run)
    recent = evaluate().run
    before = as_csv(recent), everything_stored().count(MARK)
    assert pruning.prune(days=90) == 1
    assert (as_csv(recent), everything_stored().count(MARK)) == before
    assert not Call.objects.filter(request=None).exists()


def test_a_paused_run_keeps_what_it_paid_for(provider):
    run = start(max_cost=0.0001)
    work()
    Run.objects.update(created_at=timezone.now() - timedelta(days=400))
    assert (summary_of(run).run.status, pruning.prune(days=0)) == ("paused", 0)


def test_a_reviewed_pair_keeps_its_answers():
    run = aged(evaluate().run)
    Review.objects.create(pair=run.pairs.first(), reviewer="lead", winner="tie")
    pruning.prune(days=90)
    assert as_csv(run).count(MARK.encode()) == 2


def test_a_pruned_call_is_bought_again_and_never_served_empty(provider):
    aged(evaluate().run)
    pruning.prune(days=90)
    again = evaluate()
    assert (again.unscored, again.total_use.reused_calls) == ([], 0)


def test_a_pruned_run_cannot_be_retried(provider):
    provider.respond = acting(judge=lambda seen: Fail(400, "too-long"))
    run = aged(evaluate().run)
    pruning.prune(days=90)
    with pytest.raises(control.RunStateError, match="pruned"):
        control.retry_unscored(run, Run.SERVER)


def test_the_server_prunes_only_once_a_rule_says_so():
    aged(evaluate().run, days=4000)
    pruning.apply_retention_rule()
    assert MARK in everything_stored()
    policy = Policy.current()
    policy.evidence_days = 30
    policy.save()
    pruning.apply_retention_rule()
    assert MARK not in everything_stored()


def test_the_parts_of_the_database_are_measured():
    evaluate(comparison(body=SKILL))
    parts = [size.bytes for size in sizes()]
    assert min(parts) > 0 and sum(parts) < database_bytes()


def marked_work():
    """Each kind of evidence is long enough to be stored by its content."""
    content = prose(900, "file").encode()
    answer = made(passes=False, files={"chart.png": content}, output=f"{prose(900, 'x')} {MARK}")
    marks = [MARK, b64encode(content).decode(), answer.answer.renderings[0].images[0].base64]
    return run_that_made(answer).run, marks


def test_pruning_drops_files_images_and_test_output():
    run, marks = marked_work()
    before = run_report(run).json()
    assert all(mark in everything_stored() for mark in marks)
    pruning.prune(days=0)
    assert run_report(run).json() == before
    assert not any(mark in everything_stored() for mark in marks)


def test_deleting_a_skill_drops_files_images_and_test_output():
    run, marks = marked_work()
    delete_skill(run.candidate.skill)
    assert not any(mark in everything_stored() for mark in marks)
