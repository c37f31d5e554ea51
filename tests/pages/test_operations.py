"""What a team sees of workers that are gone, and of evidence that was pruned."""

from datetime import timedelta

import pytest
from django.utils import timezone

from evals.engine.runs.delays import record_heartbeat
from evals.engine.storage.pruning import prune
from evals.models import Policy, Run, StoredReport, WorkerProcess
from tests.pages.furnishing import furnish
from tests.support.api import Api
from tests.support.forms import fields_on
from tests.support.runs import evaluate, start, start_batch, work

NO_WORKER = "No worker has answered since"


def a_while_ago():
    return timezone.now() - timedelta(minutes=5)


def cause_in_the_api(run):
    return Api().get(f"/api/v1/runs/{run.id}").json()["cause"]


def test_a_missing_worker_is_named_wherever_progress_is_shown(member):
    batch = start_batch(2)
    run = batch.all_runs().first()
    record_heartbeat("7@host", 0, has_looked_for_work=True)
    pages = ["/", "/runs", f"/runs/{run.id}", f"/batches/{batch.id}", "/team/operations"]
    pages.append(f"/skills/{run.candidate.skill_id}")
    routes = ["/api/v1/runs", f"/api/v1/runs/{run.id}", f"/api/v1/batches/{batch.id}"]

    def where_it_is_said():
        answers = {page: member.get(page) for page in pages}
        answers |= {route: Api().get(route) for route in routes}
        return [address for address, answer in answers.items() if NO_WORKER in answer.text]

    assert where_it_is_said() == []
    WorkerProcess.objects.update(seen_at=a_while_ago(), looked_for_work_at=a_while_ago())
    assert where_it_is_said() == pages + routes


def test_a_first_worker_is_given_a_moment_to_start(member):
    run = start()
    assert cause_in_the_api(run) == ""
    Run.objects.update(created_at=a_while_ago())
    assert cause_in_the_api(run).startswith(NO_WORKER)


def test_a_worker_that_is_never_woken_points_to_the_broker(member):
    record_heartbeat("7@host", 0, has_looked_for_work=True)
    WorkerProcess.objects.update(looked_for_work_at=a_while_ago())
    record_heartbeat("7@host", 0, has_looked_for_work=False)
    assert "Check the broker" in cause_in_the_api(start())


def test_an_administrator_sees_the_workers_the_queue_and_the_sizes(member):
    record_heartbeat("7@host", 3, has_looked_for_work=True)
    start(runs=2)
    text = " ".join(member.get("/team/operations").text.split())
    for expected in (
        "7@host",
        "1 run with 48 steps to go",
        "Calls and steps",
        "The whole database",
    ):
        assert expected in text


@pytest.mark.parametrize(("typed", "stored"), [("30", 30), ("", None), ("0", 7)])
def test_the_retention_rule_takes_whole_days_or_nothing(member, typed, stored):
    Policy.objects.update_or_create({"evidence_days": 7}, pk=Policy.current().pk)
    member.post("/team/policy", {"evidence_days": typed})
    assert Policy.current().evidence_days == stored


def test_a_rule_that_would_drop_evidence_is_saved_only_once_that_very_number_is_confirmed(member):
    evaluate()
    Run.objects.update(ended_at=timezone.now() - timedelta(days=10))
    asked = member.post("/team/policy", {"evidence_days": "5"})
    assert "drops that of 1 run" in asked.text
    asked = member.post("/team/policy", fields_on(asked) | {"evidence_days": "3"})
    assert Policy.current().evidence_days is None
    member.post("/team/policy", fields_on(asked))
    assert Policy.current().evidence_days == 3


@pytest.mark.parametrize(("typed", "stored"), [("$1,000", 1000), ("1,5", None), ("0,500", None)])
def test_a_budgets_commas_may_only_part_thousands(member, typed, stored):
    member.post("/team/policy", {"monthly_budget": typed})
    assert Policy.current().monthly_budget == stored


def test_a_paused_run_is_listed_with_the_rule_that_blocks_it_now(member):
    run = start()
    Policy.objects.update_or_create({"monthly_budget": 0}, pk=Policy.current().pk)
    work()
    Policy.objects.update(monthly_budget=100, ci_percent=100)
    page = member.get("/team/operations").text
    assert f"/runs/{run.id}" in page and "Nothing is waiting" not in page
    assert "can be resumed" not in member.get(f"/runs/{run.id}").text


def test_a_pruned_pair_says_so_and_keeps_its_score(member):
    run = evaluate().run
    prune(days=0)
    evidence = member.get(f"/runs/{run.id}/tasks/0").text
    assert "<b>Pruned.</b>" in evidence and "won 1 of 1, effect +2" in evidence
    assert "The answers were pruned" in member.get(f"/runs/{run.id}/review").text


def test_every_page_and_report_survives_pruning(member, provider):
    addresses = furnish(provider)

    def reports():
        StoredReport.objects.all().delete()
        return [member.get(f"/runs/{run.id}/report.json").text for run in Run.objects.done()]

    before = reports()
    assert prune(days=0) == len(before)
    assert reports() == before
    statuses = {name: member.get(address).status_code for name, address in addresses.items()}
    assert [name for name, status in statuses.items() if status >= 500] == []
