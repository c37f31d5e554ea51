"""Real clients on a team's server, where only the worker has them."""

import os
import shutil

import pytest

from skilleval_web.resources import EXAMPLES
from tests.support import sheets
from tests.support.clients import VERSIONS, installed_clients
from tests.support.commands import wait_for
from tests.support.fake_provider import FakeProvider
from tests.support.team import Team


@pytest.mark.xdist_group("team")
def test_the_spreadsheet_example_runs_in_each_client_through_celery(
    team, project, needs_bubblewrap, tmp_path_factory
):
    project.folder = shutil.copytree(EXAMPLES / "sales-report", project.folder / "sales-report")
    (project.folder / "evals/tasks.yaml").write_text(
        (project.folder / "evals/tasks.yaml").read_text().partition("  - id: shares")[0]
    )
    folder = tmp_path_factory.mktemp("clients")
    with (
        sheets.toolchain_with_openpyxl() as toolchain,
        FakeProvider() as provider,
        Team(folder, team.postgres, team.redis, provider) as own,
    ):
        provider.respond = sheets.respond_in_a_client
        own.env |= {"SKILLEVAL_TOOLCHAIN": str(toolchain)}
        own.env["SKILLEVAL_BROKER_URL"] = f"{team.redis.url.rpartition('/')[0]}/1"
        own.open()
        own.set_policy(allows_clients=True, allows_hidden_tests=True)
        own.env["PATH"] = f"{installed_clients()}{os.pathsep}{os.environ['PATH']}"
        own.worker()
        wait_for(
            lambda: (
                own.query("SELECT abilities -> 'clients' FROM evals_workerprocess") == [(VERSIONS,)]
            )
        )
        project.env = {"SKILLEVAL_TOKEN": own.token}
        for client in VERSIONS:
            flags = ("--runner", client, "--judge-provider", "none", "--server", own.address)
            report = project.report(".", *flags)
            assert (report["avgDiff"], report["activation"]["loaded"]) == (1.5, 1)
            assert (report["client"]["version"], report["blindSpots"]) == (VERSIONS[client], [])
