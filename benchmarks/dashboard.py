"""Each page at 500 skills and 20,000 runs, against a tenth of that: python -m benchmarks.dashboard

On SQLite, or with the argument `postgresql` on that. The two sizes take turns, so that a machine
which slows down slows both.
"""

import os
import secrets
import sys
import tempfile
import timeit
from contextlib import ExitStack

import pytest

from benchmarks.targets import Targets
from skilleval_web.cli.django_setup import boot
from tests.support import planted
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.services import Postgres, query

SKILLS, RUNS_EACH = 500, 40


def switch_to(database: object) -> None:
    from django.db import connection

    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()
    connection.settings_dict["NAME"] = database


def copy_database(postgres: Postgres | None) -> str:
    from django.db import connection

    name = connection.settings_dict["NAME"]
    if postgres:
        # A database cannot be copied while anybody is connected to it.
        switch_to(name)
        query(postgres.url(), f"CREATE DATABASE {name}_copy TEMPLATE {name}")
    else:
        connection.cursor().execute("VACUUM INTO %s", [f"{name}_copy"])
    return f"{name}_copy"


def measure(targets: Targets, postgres: Postgres | None) -> None:
    from django.db import connection
    from django.test import Client

    from skilleval_web.accounts.models import Role, User
    from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
    from tests.support.crowding import addresses, crowd
    from tests.support.runs import evaluate

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_user("a", role=Role.EDITOR), PASSWORD_BACKEND)
    original = evaluate(planted.comparison(2)).run

    def seconds_for(database: object, address: str) -> float:
        switch_to(database)
        assert client.get(address).status_code == 200, address
        return min(timeit.repeat(lambda: client.get(address), number=1, repeat=3))

    whole = connection.settings_dict["NAME"]
    small = addresses(crowd(original, SKILLS // 10, RUNS_EACH))
    tenth = copy_database(postgres)
    large = addresses(crowd(original, SKILLS - SKILLS // 10, RUNS_EACH))
    if postgres:
        # As autovacuum would have, in the months that so many runs take.
        for database in (tenth, whole):
            query(postgres.url(database), "VACUUM ANALYZE")
    for name in large:
        turns = [
            (seconds_for(tenth, small[name]), seconds_for(whole, large[name])) for _ in range(5)
        ]
        before, after = map(min, zip(*turns, strict=True))
        targets.at_most(f"{name} ({1000 * after:.0f} ms) ÷ at a tenth", after / before, 2)


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    for name in [name for name in os.environ if name.startswith("SKILLEVAL_")]:
        del os.environ[name]
    targets = Targets()
    with ExitStack() as stack:
        provider = stack.enter_context(FakeProvider())
        provider.respond = planted.acting()
        os.environ.update(
            provider.env, SKILLEVAL_HOME=stack.enter_context(tempfile.TemporaryDirectory())
        )
        postgres = stack.enter_context(Postgres()) if "postgresql" in sys.argv else None
        if postgres:
            os.environ.update(
                SKILLEVAL_DATABASE_URL=postgres.new_database(),
                SKILLEVAL_SECRET_KEY=secrets.token_hex(32),
            )
        boot(may_migrate=True)
        measure(targets, postgres)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
