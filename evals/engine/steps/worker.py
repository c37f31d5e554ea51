"""A worker claims and performs steps, in whichever threads are woken to do so."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection

from evals.engine.runs.delays import SECONDS_BETWEEN_HEARTBEATS, record_heartbeat
from evals.engine.runs.endings import conclude_overdue
from evals.engine.runs.owners import this_process
from evals.engine.steps import leases
from evals.engine.steps.abilities import Abilities
from evals.engine.steps.claims import Claim, Claimer
from evals.engine.steps.performing import perform
from evals.engine.storage.transactions import (
    WorkerDatabase,
    out_of_turn,
    return_connection,
    warn_of_outage,
)
from evals.models import Policy, Run, Step

logger = logging.getLogger(__name__)


class Worker:
    """A process has one worker. `wake` has another thread, in any process, call `drain`."""

    def __init__(self, owner: str, wake: Callable[[], None]) -> None:
        self.owner = owner
        self.wake = wake
        self._claimer = Claimer(owner)
        self._held: dict[int, Step] = {}
        self._queueing: set[int] = set()
        self._is_claiming = True
        self._closed = threading.Event()
        self._database = WorkerDatabase()
        self._has_looked_for_work = False
        self.every(settings.LEASE_SECONDS / 4, self._renew)
        if owner == Run.SERVER:
            self.every(SECONDS_BETWEEN_HEARTBEATS, self._report_alive)

    @property
    def held(self) -> list[Step]:
        return list(self._held.copy().values())

    @property
    def is_waiting_for_database(self) -> bool:
        return self._database.is_failing

    def drain(self, seconds: float = math.inf) -> None:
        """Work until there is nothing to claim, or hand over once the time is up."""
        end = time.monotonic() + seconds
        # The database's error comes through only once the worker is closed.
        with self._database.in_use(), suppress(OperationalError, InterfaceError):
            while self._is_claiming and self._work_once():
                if time.monotonic() > end:
                    self.wake()
                    return

    def _work_once(self) -> bool:
        self._has_looked_for_work = True
        self._queueing.add(threading.get_ident())
        try:
            claim = self._claimer.claim_next()
        finally:
            self._queueing.discard(threading.get_ident())
        if claim is None:
            return conclude_overdue(self.owner)
        if self._is_claiming:
            self._perform(claim)
        else:
            leases.release(leases.still_held(claim.step))
        return True

    def _perform(self, claim: Claim) -> None:
        self._held[id(claim)] = claim.step
        try:
            # A thread that is yet to claim will find that work, and wake the next itself.
            if claim.more and not self._queueing:
                self.wake()
            perform(claim)
        finally:
            del self._held[id(claim)]

    def stop_claiming(self) -> None:
        self._is_claiming = False

    def close(self) -> None:
        """Hand back whatever is still in flight. If the database is away, its leases run out."""
        self.stop_claiming()
        self._closed.set()
        self._database.close()
        with suppress(OperationalError, InterfaceError):
            for step in self.held:
                leases.release(leases.still_held(step))

    def _report_alive(self) -> None:
        has_looked, self._has_looked_for_work = self._has_looked_for_work, False
        abilities = Abilities.of_this_worker(Policy.current())
        record_heartbeat(this_process(), len(self._held), abilities, has_looked_for_work=has_looked)

    def _renew(self) -> None:
        # A lease that ran out in the queue would have its call bought again.
        with out_of_turn():
            leases.renew([step.lease for step in self.held])
            leases.renew_ownership(self.owner)

    def every(self, seconds: float, chore: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self._closed.wait(seconds):
                try:
                    chore()
                except DatabaseError as error:
                    warn_of_outage(error)
                except Exception:
                    logger.exception("A chore failed, and will be tried again")
                return_connection()

        _in_background(repeat)


class ThreadWorker(Worker):
    """In the embedded deployment, a wake-up is a new thread of this process."""

    SECONDS_BETWEEN_SWEEPS = 2.0

    def __init__(self, owner: str) -> None:
        super().__init__(owner, self._start_thread)
        self._threads: set[threading.Thread] = set()

    def start(self) -> None:
        self.every(self.SECONDS_BETWEEN_SWEEPS, self._sweep)
        self.wake()

    def wait_until_idle(self, seconds: float) -> bool:
        """Say whether every thread has ended."""
        end = time.monotonic() + seconds
        while thread := next(iter(self._threads.copy()), None):
            thread.join(max(end - time.monotonic(), 0))
            if thread.is_alive():
                return False
            self._threads.discard(thread)
        return True

    def _start_thread(self) -> None:
        self._threads.difference_update([t for t in self._threads.copy() if not t.is_alive()])
        self._threads.add(_in_background(self.drain))

    def _sweep(self) -> None:
        # Our own leases are renewed first, as after a laptop's sleep they have all run out.
        self._renew()
        leases.sweep()
        self.wake()


def _in_background(work: Callable[[], None]) -> threading.Thread:
    def run() -> None:
        try:
            work()
        finally:
            connection.close()

    # It is a daemon, so that a call which hangs cannot keep the process from exiting.
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
