"""Every browser that watches a job is shown one snapshot of it, so that a poll reads no pairs."""

import threading
import time
from dataclasses import dataclass, field, replace
from functools import lru_cache

from django.db.models import Count, Max, Sum

from evals.batches.report import build_report, overview
from evals.batches.summary import BatchSummary
from evals.engine.storage.transactions import return_connection
from evals.kinds.stored_reports import run_report
from evals.models import Job, Run
from evals.reports.report import Report

# A snapshot of a moving job serves for this many times as long as it took to make. However large
# the job, that keeps snapshots to a twentieth of a process's time.
LIFE_PER_SECOND_SPENT = 20
SHORTEST_LIFE_SECONDS = 1
JOBS_REMEMBERED = 32


@dataclass(frozen=True)
class Snapshot:
    report: Report
    # These counters of the job's runs change whenever its report would.
    counters: dict[str, object]
    expires_at: float


@dataclass
class _Slot:
    latest: Snapshot | None = None
    making: threading.Lock = field(default_factory=threading.Lock)


def snapshot_of(job: Job, status: str, cause: str = "") -> Snapshot:
    counters = job.all_runs().aggregate(
        Sum("steps_closed"), Sum("step_count"), Sum("cost"), Count("ended_at"), Max("ended_at")
    )
    if status == Run.Status.PAUSED:
        # A batch's report quotes the budget, which may have been raised.
        counters["cause"] = cause
    if status == Run.Status.DONE:
        # Nobody polls a finished job, and its runs' reports are stored.
        return _make(job, counters)
    slot = _slot(job.id, status)
    if status in Run.ACTIVE and slot.latest and slot.making.locked():
        return slot.latest
    return_connection()
    with slot.making:
        if slot.latest is None or not _still_serves(slot.latest, status, counters):
            slot.latest = _make(job, counters)
        return slot.latest


def _still_serves(snapshot: Snapshot, status: str, counters: dict[str, object]) -> bool:
    is_recent = status in Run.ACTIVE and time.monotonic() < snapshot.expires_at
    return is_recent or snapshot.counters == counters


def _make(job: Job, counters: dict[str, object]) -> Snapshot:
    start = time.monotonic()
    report = run_report(job) if isinstance(job, Run) else overview(BatchSummary(job))
    now = time.monotonic()
    life = max(SHORTEST_LIFE_SECONDS, LIFE_PER_SECOND_SPENT * (now - start))
    # The report's own way to its JSON would keep every pair in memory.
    return Snapshot(replace(report, json=lambda: build_report(job).json()), counters, now + life)


@lru_cache(maxsize=JOBS_REMEMBERED)
def _slot(job_id: str, status: str) -> _Slot:
    return _Slot()
