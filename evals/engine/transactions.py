"""Every change to the engine's records is made in a transaction from here."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import (
    DEFAULT_DB_ALIAS,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

ENGINE_LOCK = 0x736B696C6C
SECONDS_BETWEEN_TRIES = 0.5

logger = logging.getLogger(__name__)

# Threads queue here and not in the database, so a process needs one connection for any number of
# calls in flight. SQLite would make them poll, too.
_turn = threading.RLock()
_has_the_lock = ContextVar("has_the_lock", default=False)
_is_patient = ContextVar("is_patient", default=False)


def retry_on_db_outage() -> AbstractContextManager[None]:
    """Wait out an outage, as a worker may hold a paid reply. A web request had better fail."""
    return _switched_on(_is_patient)


def engine_transaction(change: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run in a transaction that no other change of the engine's overlaps. Keep it short.

    It may be run again after an outage, even one that struck just after it was committed.
    """

    @wraps(change)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _has_the_lock.get():
            return change(*args, **kwargs)
        # A thread that kept a connection while it queued could starve the one whose turn it is.
        return_connection()
        while True:
            with _turn:
                try:
                    with _transaction():
                        return change(*args, **kwargs)
                except (OperationalError, InterfaceError) as error:
                    if not _is_patient.get():
                        raise
                    logger.warning("Waiting for the database: %s", str(error).partition("\n")[0])
                finally:
                    return_connection()
            time.sleep(SECONDS_BETWEEN_TRIES)

    return run


class SharedConnection:
    """One SQLite connection serves all the threads of a worker, inside `engine_transaction` only.

    A connection of its own, with empty caches, would cost each thread more than a step does.
    """

    def __init__(self) -> None:
        self._connection = connections.create_connection(DEFAULT_DB_ALIAS)
        self._connection.inc_thread_sharing()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        if connection.vendor != "sqlite":
            yield
            return
        own, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], self._connection
        try:
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = own

    def close(self) -> None:
        with _turn:
            self._connection.close()


def return_connection() -> None:
    """Call this before any long wait, as a thread keeps its pooled connection until then."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@contextmanager
def _transaction() -> Iterator[None]:
    with transaction.atomic(), _switched_on(_has_the_lock):
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [ENGINE_LOCK])
        yield


@contextmanager
def _switched_on(switch: ContextVar[bool]) -> Iterator[None]:
    token = switch.set(True)
    try:
        yield
    finally:
        switch.reset(token)
