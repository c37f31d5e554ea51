"""`--server` against a real `skilleval serve`, which keeps its records in the same folder."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

from tests.support.commands import wait_for
from tests.support.library import outcomes, skill_files
from tests.support.models import FLAGS


def test_a_server_runs_a_library_as_the_command_would_and_keeps_its_watches(project, repository):
    broken = skill_files("broken") | {"skills/broken/tasks.yaml": "tasks: 3"}
    repository.write(skill_files("a") | skill_files("bare", 0) | broken)
    address = urlsplit(project.serve()[1]).netloc
    token = project.run("token", "create", "ci").stdout.strip()
    project.env = {"SKILLEVAL_TOKEN": token, "OPENAI_API_KEY": ""}
    report = project.report("skills", *FLAGS, f"--server=http://{address}", exit_code=2)
    assert outcomes(report) == {"a": "helps", "bare": "not-measured", "broken": "invalid"}
    assert "skills/broken/tasks.yaml:1" in report["notRun"][-1]["reason"]

    project.env = {}
    assert "a month" in project.run("watch", "skills/a", "--yes").stderr
    with closing(sqlite3.connect(project.folder / ".skilleval/db.sqlite3")) as records:
        wait_for(lambda: records.execute("SELECT latest_id FROM evals_watch").fetchone()[0])
