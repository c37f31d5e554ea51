"""This module checks the database and a team's workers. It creates no records."""

import os
from collections.abc import Iterator

from django.conf import settings

from evals.numbers import counted
from skilleval_web.cli.django_setup import has_records, open_records
from skilleval_web.cli.doctor.results import Result, Status
from skilleval_web.cli.output.console import CommandError


def check_database() -> Result:
    if not has_records():
        return _room_for_records()
    try:
        open_records()
    except CommandError as error:
        return Result(Status.PROBLEM, "database", str(error))
    place = "PostgreSQL" if settings.IS_TEAM else settings.HOME
    return Result(Status.OK, "database", f"The records in {place} are up to date.")


def _room_for_records() -> Result:
    home = settings.HOME
    nearest = next(each for each in (home, *home.parents) if os.path.lexists(each))
    if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
        return Result(Status.OK, "database", f"The first run will keep its records in {home}.")
    fix = "Set SKILLEVAL_HOME to another folder."
    return Result(Status.PROBLEM, "database", f"Cannot keep records in {home}. {fix}")


def check_workers(*, has_database: bool) -> Iterator[Result]:
    if not settings.BROKER_URL:
        yield Result(Status.OK, "workers", "None is needed: a command, or `serve`, does the work.")
        return
    yield _broker()
    if has_database:
        yield from _workers()
    else:
        yield Result(Status.NOTE, "workers", "They cannot be seen without the database.")


def _broker() -> Result:
    from kombu.exceptions import KombuError

    from skilleval_web.celery import app

    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
    except (KombuError, KeyError, ValueError, ImportError):
        # The reason is left out, as it may quote the address with its password.
        fix = "Start it, or correct SKILLEVAL_BROKER_URL."
        return Result(Status.PROBLEM, "broker", f"It cannot be used. {fix}")
    return Result(Status.OK, "broker", "It answers.")


def _workers() -> Iterator[Result]:
    from evals.engine.runs.delays import Delays
    from evals.engine.steps.abilities import of_living_workers

    if not (living := of_living_workers()):
        fix = "Start one with: skilleval worker --beat"
        yield Result(Status.PROBLEM, "workers", f"None is alive, so runs would wait. {fix}")
    elif problem := Delays().worker_problem:
        yield Result(Status.PROBLEM, "workers", problem)
    else:
        yield Result(Status.OK, "workers", f"Work is taken by {counted(len(living), 'worker')}.")
    for why in sorted({each.sandbox_problem for each in living} - {""}):
        yield Result(Status.NOTE, "workers", f"A worker can run no command. {why}")
