"""The command keeps its database in step with its code."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.runs import FLAGS
from tests.support.services import Postgres, query

FROM_THE_FUTURE = """
INSERT INTO django_migrations (app, name, applied) VALUES ('evals', '9999_future', '2030-01-01')
"""


def execute(project, statement):
    with closing(sqlite3.connect(project.folder / ".skilleval/db.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def test_a_new_database_runs_its_migrations(project):
    project.run("migrate")
    # Only the migrate command makes these rows.
    assert execute(project, "SELECT 1 FROM django_content_type WHERE model = 'run'")


def test_a_database_newer_than_the_code_is_refused_before_any_call(project, provider):
    project.run("migrate")
    execute(project, FROM_THE_FUTURE)

    result = project.run(project.skill(), *FLAGS)

    assert result.returncode == 2
    assert "newer skilleval (migration evals.9999_future)" in result.stderr
    assert provider.requests == []


@pytest.mark.parametrize("command", ["migrate", "serve"])
def test_a_teams_database_newer_than_the_code_is_refused(project, command):
    with Postgres() as postgres:
        url = postgres.new_database()
        project.env |= {"SKILLEVAL_DATABASE_URL": url, "SKILLEVAL_SECRET_KEY": "k" * 32}
        project.run("migrate")
        query(url, FROM_THE_FUTURE)
        result = project.run(command)
    assert result.returncode == 2
    assert "newer skilleval" in result.stderr


def test_a_finished_command_leaves_its_records_whole_in_one_file(project):
    assert project.start_anew(project.skill(tasks=1), *FLAGS).wait() == 0
    assert [path.name for path in project.folder.glob(".skilleval/db.*")] == ["db.sqlite3"]
    assert execute(project, "SELECT status FROM evals_run") == [("done",)]
