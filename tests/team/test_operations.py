"""A real deployment says what is wrong with it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from evals.formats.limits import MB
from tests.support.commands import wait_for
from tests.support.runs import FLAGS

pytestmark = pytest.mark.xdist_group("team")


def test_a_command_that_waits_on_a_server_without_workers_says_so(team):
    wait_for(lambda: team.query("SELECT 1 FROM evals_workerprocess"))
    for worker in team.workers:
        worker.terminate()
        worker.wait(60)
    team.env["SKILLEVAL_TOKEN"] = team.token
    try:
        command = team.start(team.skill(name="stranded"), *FLAGS, "--server", team.address)
        assert any("No worker has answered since" in line for line in command.stderr)
    finally:
        del team.env["SKILLEVAL_TOKEN"]
        team.workers = [team.worker(), team.worker()]
    assert command.wait(60) == 0


def test_health_is_reported_while_every_page_hangs_on_the_database(team):
    with ThreadPoolExecutor(10) as browsers, team.postgres.frozen():
        for _ in range(10):
            browsers.submit(team.api.get, "/runs")
        statuses = [team.api.get(f"{team.address}/healthz").status_code for _ in range(3)]
    assert statuses == [503] * 3
    wait_for(team.is_healthy)


@pytest.mark.parametrize(
    "headers", [{"Content-Length": str(201 * MB)}, {}], ids=["sized", "chunked"]
)
def test_an_upload_that_is_far_too_large_gets_a_message(team, headers):
    response = team.api.post("/runs", content=(bytes(MB) for _ in range(201)), headers=headers)
    assert response.status_code == 413
    assert "It may hold 2,000 files and 50 MB" in response.json()["errors"][0]["message"]
