"""Django's settings for each deployment's database."""

from typing import Any

import dj_database_url

from skilleval_web.environment import PREFIX, Environment, SettingError

CONNECTIONS_PER_PROCESS = 6
# A process may take this long to notice that the database is back.
CONNECTION_WAIT_SECONDS = 10


def database(environment: Environment) -> dict[str, Any]:
    return _postgresql(environment.database_url) if environment.is_team else _sqlite(environment)


def _sqlite(environment: Environment) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": environment.home.expanduser().resolve() / "db.sqlite3",
        "OPTIONS": {
            "timeout": 30,
            # A transaction that reads and then writes cannot wait for its turn otherwise.
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }


def _postgresql(url: str) -> dict[str, Any]:
    try:
        parsed: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        problem = "cannot be read; percent-encode any special characters in the password"
        raise SettingError(f"{PREFIX}DATABASE_URL {problem}.") from None
    parsed["OPTIONS"] = {
        "connect_timeout": 5,
        # A frozen process must not hold a run's lock for good.
        "options": "-c idle_in_transaction_session_timeout=60s",
        "pool": {
            "min_size": 1,
            "max_size": CONNECTIONS_PER_PROCESS,
            "timeout": CONNECTION_WAIT_SECONDS,
            # Starting afresh often keeps the pool's back-off from outlasting an outage.
            "reconnect_timeout": 3,
        },
        **parsed.get("OPTIONS", {}),
    }
    return parsed
