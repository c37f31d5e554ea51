"""A poll reads no pairs, and a finished report is built once."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evals.engine.runs import control
from evals.models import Run, StoredReport
from skilleval_web.pages import runs as run_pages
from skilleval_web.pages import snapshots
from tests.support.api import Api
from tests.support.planted import comparison
from tests.support.runs import evaluate, start, work

POLL = {"HX-Request": "true"}


def reads_pairs(client, address, **options):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(address, **options).status_code == 200
    return any(re.search('FROM "evals_(pair|step|call)"', query["sql"]) for query in queries)


def reopened(tasks=6):
    run = evaluate(comparison(tasks)).run
    control.add_rounds(run, 1, Run.SERVER)
    return run


def test_polls_share_one_reading_of_a_moving_run(member, monkeypatch):
    monkeypatch.setattr(snapshots, "SHORTEST_LIFE_SECONDS", 600)
    run = reopened()
    assert reads_pairs(member, f"/runs/{run.id}")
    run.all_runs().update(steps_closed=25)
    assert not reads_pairs(member, f"/runs/{run.id}", headers=POLL)
    assert "25 of 48 steps" in member.get(f"/runs/{run.id}", headers=POLL).text


def test_a_poll_shows_the_end_at_once(member, monkeypatch):
    monkeypatch.setattr(snapshots, "SHORTEST_LIFE_SECONDS", 600)
    run = start(runs=2)
    assert "No verdict yet" in member.get(f"/runs/{run.id}", headers=POLL).text
    work()
    assert "helps on this suite" in member.get(f"/runs/{run.id}", headers=POLL).text


def test_the_status_of_an_active_run_reads_no_pairs(member):
    assert not reads_pairs(Api(), f"/api/v1/runs/{reopened().id}")


@pytest.mark.parametrize(
    "address",
    [
        "/runs/{}",
        "/runs/{}/report.json",
        "/api/v1/runs/{}",
        "/api/v1/runs/{}/report?format=markdown",
    ],
)
def test_a_finished_report_is_not_built_again(member, address):
    client = Api() if address.startswith("/api") else member
    assert not reads_pairs(client, address.format(evaluate().run.id))


def test_a_run_that_ends_again_gets_a_new_report(member):
    run = reopened()
    work()
    assert member.get(f"/runs/{run.id}/report.json").json()["rounds"] == 2


@pytest.mark.parametrize("damage", [{"report": b"x"}, {"json_report": b"x"}, {"release": "0"}])
def test_a_stored_report_that_cannot_serve_is_made_anew(member, damage):
    address = f"/runs/{evaluate().run.id}/report.json"
    before = member.get(address).text
    StoredReport.objects.update(**damage)
    assert member.get(address).text == before
    assert not StoredReport.objects.filter(**damage).exists()


def test_many_tasks_come_a_page_at_a_time(member, monkeypatch):
    monkeypatch.setattr(run_pages, "TASKS_PER_PAGE", 4)
    run = reopened(6)
    pages = [member.get(f"/runs/{run.id}?page={number}").text for number in (1, 2)]
    assert [len(re.findall(r"<b>t\d</b>", page)) for page in pages] == [4, 2]
    assert f'hx-get="/runs/{run.id}?page=2"' in pages[1]
