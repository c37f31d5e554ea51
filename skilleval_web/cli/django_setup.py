"""Start Django for a command, on records that are ready to use."""

import os
import secrets
from pathlib import Path

import django
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from skilleval_web.cli.console import CommandError
from skilleval_web.databases import database
from skilleval_web.environment import Environment

# Unlike `:memory:`, this one is shared by all of the process's connections.
_IN_MEMORY = "file:/skilleval?vfs=memdb"
_NOT_FOR_GIT = "*.lock\ndb.sqlite3*\nsecret-key\n"


def boot(*, on_disk: bool = True, create: bool = True, may_migrate: bool = False) -> None:
    """`create=False` is for commands that only make sense where something has run before."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "skilleval_web.settings"
    if not on_disk:
        settings.DATABASES["default"] = database(Environment()) | {"NAME": _IN_MEMORY}
        settings.HISTORY_FOLDER = ""
        django.setup()
        _migrate()
        return
    if settings.IS_TEAM:
        django.setup()
        _check_team_database(may_migrate)
        return
    home: Path = settings.HOME
    if not (create or home.is_dir()):
        raise CommandError(f"Nothing has run here: there is no {home}. Is SKILLEVAL_HOME right?")
    django.setup()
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


def is_kept() -> bool:
    return bool(settings.DATABASES["default"]["NAME"] != _IN_MEMORY)


def lasting_secret_key() -> str:
    """Kept under the home folder, so that a browser stays signed in across restarts."""
    path: Path = settings.HOME / "secret-key"
    path.touch(mode=0o600)
    if not path.read_text():
        path.write_text(secrets.token_urlsafe(50))
    return path.read_text()


def _check_team_database(may_migrate: bool) -> None:
    """A shared database changes shape only when an operator says so."""
    import psycopg

    try:
        # Not through the pool, which would hide the reason behind a time-out.
        psycopg.connect(**connection.get_connection_params()).close()
    except psycopg.Error as error:
        raise CommandError(f"Cannot use SKILLEVAL_DATABASE_URL: {error}") from error
    if may_migrate:
        _migrate()
    elif _needs_migrating():
        raise CommandError("The database is not up to date. Run: skilleval migrate")
    connection.close()


def _needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _migrate() -> None:
    if connection.vendor == "sqlite" and not connection.introspection.table_names():
        _create_tables()
    elif _needs_migrating():
        call_command("migrate", verbosity=0, skip_checks=True)


def _create_tables() -> None:
    """What replaying every migration would give, a second sooner."""
    loader, recorder = MigrationLoader(None), MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        editor.create_model(recorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        applied = (recorder.Migration(app=app, name=name) for app, name in loader.graph.nodes)
        recorder.migration_qs.bulk_create(applied)
