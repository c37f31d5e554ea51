"""Every change to the engine's records is made in a short `engine_transaction`.

PostgreSQL runs many at once, so each locks the rows that it depends on, in this order: the
policy, a batch, a run. SQLite runs one at a time, and ignores those locks.
"""

import logging
import math
import re
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache, wraps
from itertools import count
from typing import ParamSpec, TypeVar

from django.db import (
    DEFAULT_DB_ALIAS,
    DatabaseError,
    IntegrityError,
    InterfaceError,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.models import Model, QuerySet

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Row = TypeVar("Row", bound=Model)
Content = TypeVar("Content")

SECONDS_BETWEEN_TRIES = 0.5
SECONDS_BETWEEN_WARNINGS = 30
TRIES_AFTER_A_CONFLICT = 4
# This leaves the rest of a process's pool to its pages and reports.
TRANSACTIONS_AT_ONCE = 3

# SQLite reports a quota or a limit on file sizes as an I/O error.
_FULL_DISK = re.compile("disk is full|disk I/O error|No space left on device")

logger = logging.getLogger(__name__)

# Threads queue for these and not in the database, so that a process needs few connections for any
# number of calls in flight. SQLite would make them poll, too.
_turns: dict[str, AbstractContextManager[object]] = {
    "sqlite": threading.Lock(),
    "postgresql": threading.Semaphore(TRANSACTIONS_AT_ONCE),
}
_slow_turn = threading.RLock()
_is_urgent = ContextVar("is_urgent", default=False)
_after_commit: ContextVar[list[Callable[[], object]] | None] = ContextVar("after", default=None)
_worker: ContextVar["WorkerDatabase | None"] = ContextVar("worker", default=None)


class WorkerDatabase:
    """A worker's threads reach the database through this.

    They wait out an outage, as they may hold a reply that was paid for. On SQLite they also share
    one connection, as a process cannot open one for each of a thousand threads.
    """

    def __init__(self) -> None:
        self.has_given_up = threading.Event()
        self.failed_at = -math.inf
        self._shared = connections.create_connection(DEFAULT_DB_ALIAS)
        self._shared.inc_thread_sharing()

    @property
    def is_failing(self) -> bool:
        return time.monotonic() - self.failed_at < 4 * SECONDS_BETWEEN_TRIES

    def in_use(self) -> AbstractContextManager[None]:
        return _set(_worker, self)

    def close(self) -> None:
        self.has_given_up.set()
        with _turns[connection.vendor]:
            self._shared.close()

    @contextmanager
    def shared_connection(self) -> Iterator[None]:
        own = connections[DEFAULT_DB_ALIAS]
        if own.vendor == "sqlite":
            connections[DEFAULT_DB_ALIAS] = self._shared
        try:
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = own


def engine_transaction(change: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run the function in a transaction, or in the one that is open already. Keep it short.

    It is run again after a conflict with another transaction. A worker also runs it again after an
    outage, even one that struck just after it was committed.
    """

    @wraps(change)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if _after_commit.get() is not None:
            return change(*args, **kwargs)
        for tries in count(1):
            follow_ups: list[Callable[[], object]] = []
            try:
                with _transaction(), _set(_after_commit, follow_ups):
                    result = change(*args, **kwargs)
                break
            except (IntegrityError, OperationalError, InterfaceError) as error:
                if not _is_worth_another_try(error, tries):
                    raise
        for follow_up in follow_ups:
            follow_up()
        return result

    return run


def slow_transaction(change: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A process runs one of these at a time, so that they never take every turn from its steps."""
    transact = engine_transaction(change)

    @wraps(change)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        # An open transaction has its turn, and may hold a lock that the slow one waits for.
        if _after_commit.get() is not None:
            return change(*args, **kwargs)
        return_connection()
        with _slow_turn:
            return transact(*args, **kwargs)

    return run


def out_of_turn() -> AbstractContextManager[None]:
    """On PostgreSQL, this thread's transactions do not queue behind the process's others."""
    return _set(_is_urgent, connection.vendor == "postgresql")


def after_commit(follow_up: Callable[[], object]) -> None:
    """Call it once the open transaction is committed and holds no lock, or else at once."""
    if (follow_ups := _after_commit.get()) is None:
        follow_up()
    else:
        follow_ups.append(follow_up)


def locked(rows: QuerySet[Row], *, skip_locked: bool = False) -> QuerySet[Row]:
    """Lock the rows as they are read. Other transactions may still refer to them."""
    return rows.select_for_update(no_key=True, of=("self",), skip_locked=skip_locked)


def lock(rows: QuerySet[Row]) -> None:
    """Hold these rows until the transaction ends."""
    if connection.features.has_select_for_update:
        list(locked(rows).order_by("pk").values_list("pk"))


def lock_by_name(name: str) -> None:
    """Take a lock for rows that do not exist yet. No step ever waits for one of these."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])


def return_connection() -> None:
    """Call this before any long wait, as a thread keeps its pooled connection until then."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def explain_outage(error: DatabaseError | InterfaceError) -> str:
    reason = str(error).partition("\n")[0]
    if not _FULL_DISK.search(reason):
        return reason
    place = connection.settings_dict["NAME"] if connection.vendor == "sqlite" else "PostgreSQL"
    return f"{reason}. Free some space on the disk that holds {place}."


def warn_of_outage(error: DatabaseError | InterfaceError) -> None:
    """Every thread meets the same outage twice a second, so it is told only now and then."""
    period = int(time.monotonic() / SECONDS_BETWEEN_WARNINGS)
    _warn_once(explain_outage(error), period)


@lru_cache(maxsize=16)
def _warn_once(reason: str, period: int) -> None:
    logger.warning("Waiting for the database, and holding what was paid for: %s", reason)


@contextmanager
def _transaction() -> Iterator[None]:
    # A thread that kept a connection while it queued could starve the ones whose turn it is.
    return_connection()
    worker = _worker.get()
    turn = nullcontext() if _is_urgent.get() else _turns[connection.vendor]
    with turn, worker.shared_connection() if worker else nullcontext():
        try:
            with transaction.atomic():
                yield
        finally:
            return_connection()


def _is_worth_another_try(error: DatabaseError | InterfaceError, tries: int) -> bool:
    is_deadlock = getattr(error.__cause__, "sqlstate", "") == "40P01"
    if is_deadlock or isinstance(error, IntegrityError):
        return tries < TRIES_AFTER_A_CONFLICT
    if (worker := _worker.get()) is None:
        # A web request had better fail.
        return False
    warn_of_outage(error)
    worker.failed_at = time.monotonic()
    return not worker.has_given_up.wait(SECONDS_BETWEEN_TRIES)


@contextmanager
def _set(variable: ContextVar[Content], content: Content) -> Iterator[None]:
    token = variable.set(content)
    try:
        yield
    finally:
        variable.reset(token)
