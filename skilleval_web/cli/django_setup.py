"""Start Django for a command, and make its records ready to use."""

import atexit
import os
import secrets
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from skilleval_web.cli.output.console import CommandError
from skilleval_web.deployment import Deployment, database

# Unlike `:memory:`, this database is shared by all of the process's connections.
_IN_MEMORY = "file:/skilleval?vfs=memdb"
_NOT_FOR_GIT = "*.lock\ndb.sqlite3*\nsecret-key\n"
_OWN_APPS = ("accounts", "api", "evals")


def boot(*, create: bool = True, may_migrate: bool = False) -> None:
    """Start Django and open the records.

    `create=False` is for commands that only make sense where something has run before.
    """
    start_django()
    if not (create or has_records()):
        raise CommandError(
            f"Nothing has run here: there is no {settings.HOME}. Is SKILLEVAL_HOME right?"
        )
    open_records(may_migrate=may_migrate)


def start_django(*, on_disk: bool = True) -> None:
    """Load the settings and the models. This touches neither the disk nor the database."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "skilleval_web.settings"
    if not on_disk:
        settings.DATABASES["default"] = database(Deployment()) | {"NAME": _IN_MEMORY}
        settings.HISTORY_FOLDER = ""
    django.setup()


def open_records(*, may_migrate: bool = False) -> None:
    """Make the database ready. A team's is migrated only when an operator says so."""
    if not records_are_kept():
        _migrate()
    elif settings.IS_TEAM:
        _open_team_database(may_migrate)
    else:
        _open_home(settings.HOME)


def has_records() -> bool:
    return records_are_kept() and (settings.IS_TEAM or settings.HOME.is_dir())


def records_are_kept() -> bool:
    return bool(settings.DATABASES["default"]["NAME"] != _IN_MEMORY)


def lasting_secret_key() -> str:
    """The key is kept in the home folder, so that a browser stays signed in across restarts."""
    path: Path = settings.HOME / "secret-key"
    path.touch(mode=0o600)
    if not path.read_text():
        path.write_text(secrets.token_urlsafe(50))
    return path.read_text()


def _open_home(home: Path) -> None:
    # Closing moves SQLite's write-ahead log into the database, so that the one file is whole.
    atexit.register(connections.close_all)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "migrate.lock"):
            if not (home / ".gitignore").exists():
                (home / ".gitignore").write_text(_NOT_FOR_GIT)
            _migrate()
    except (OSError, DatabaseError) as error:
        raise CommandError(
            f"Cannot keep records in {home}: {error}. Set SKILLEVAL_HOME to another folder."
        ) from error


def _open_team_database(may_migrate: bool) -> None:
    import psycopg

    try:
        # The pool would hide the reason behind a time-out.
        psycopg.connect(**connection.get_connection_params()).close()
    except psycopg.Error as error:
        raise CommandError(f"Cannot use SKILLEVAL_DATABASE_URL: {error}") from error
    if may_migrate:
        _migrate()
    elif _needs_migrating():
        raise CommandError("The database is not up to date. Run: skilleval migrate")
    connection.close()


def _migrate() -> None:
    if _needs_migrating():
        call_command("migrate", verbosity=0, skip_checks=True)


def _needs_migrating() -> bool:
    """Say whether the database is older than this code, and refuse one that is newer."""
    executor = MigrationExecutor(connection)
    unknown = executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys()
    if newer := sorted(f"{app}.{name}" for app, name in unknown if app in _OWN_APPS):
        place = "SKILLEVAL_DATABASE_URL" if settings.IS_TEAM else settings.HOME
        raise CommandError(
            f"The records in {place} were written by a newer skilleval (migration {newer[-1]}), "
            "and were left as they are. Upgrade skilleval, or restore a backup from before."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
