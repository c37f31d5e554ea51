"""Each page at 500 skills and 20,000 runs, against a tenth of that: python -m benchmarks.dashboard

Add --postgresql for the team's database.
"""

import os
import sys
import tempfile
import timeit
from contextlib import ExitStack

import pytest

from benchmarks.targets import Targets
from skilleval_web.cli.boot import boot
from tests.support import planted
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.services import Postgres

SKILLS, RUNS_EACH = 500, 40


def measure(targets: Targets) -> None:
    from django.db import connection
    from django.test import Client

    from skilleval_web.accounts.models import Role, User
    from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
    from tests.support.crowding import addresses, crowd
    from tests.support.runs import evaluate

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.create_user("a", role=Role.EDITOR), PASSWORD_BACKEND)
    original = evaluate(planted.comparison(2)).run

    def seconds_for(address: str) -> float:
        assert client.get(address).status_code == 200, address
        return min(timeit.repeat(lambda: client.get(address), number=1, repeat=20))

    def seconds_with(more_skills: int) -> dict[str, float]:
        pages = addresses(crowd(original, more_skills, RUNS_EACH))
        if connection.vendor == "postgresql":
            connection.cursor().execute("ANALYZE")  # as autovacuum soon would
        return {name: seconds_for(address) for name, address in pages.items()}

    tenth, whole = seconds_with(SKILLS // 10), seconds_with(SKILLS - SKILLS // 10)
    for name, seconds in whole.items():
        targets.at_most(f"{name} ({1000 * seconds:.0f} ms) ÷ at a tenth", seconds / tenth[name], 2)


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
        if "--postgresql" in sys.argv:
            url = stack.enter_context(Postgres()).url()
            os.environ.update(SKILLEVAL_DATABASE_URL=url, SKILLEVAL_SECRET_KEY="k" * 50)
        boot(may_migrate=True)
        measure(targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
