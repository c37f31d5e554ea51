"""`skilleval doctor` on a team's server."""

import re

from tests.support.commands import without_clients
from tests.support.services import free_port
from tests.support.team import Team


def problems(team):
    result = team.run("doctor", "--no-calls")
    found = dict(re.findall(r"(?m)^problem +(\S+) +(.*)", result.stdout))
    assert result.returncode == bool(found), result.stdout + result.stderr
    return found


def test_it_leads_a_new_server_to_its_missing_parts(team, tmp_path):
    with Team(tmp_path, team.postgres, team.redis, team.provider) as new:
        new.env |= without_clients()
        assert "skilleval migrate" in problems(new)["database"]
        new.run("migrate")
        assert "skilleval worker" in problems(new)["workers"]
        new.env["SKILLEVAL_BROKER_URL"] = f"redis://:hunter2@127.0.0.1:{free_port()}"
        assert "hunter2" not in problems(new)["broker"]


def test_a_working_server_has_no_problem(team, monkeypatch):
    monkeypatch.setenv("PATH", without_clients()["PATH"])
    assert problems(team) == {}
