"""A finished run's report takes every pair to build, so it is built once and then stored.

It is a cache of the run's own records: one that is missing, outdated or unreadable is made anew.
"""

import threading
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from django.db import DatabaseError
from django.db.models import QuerySet
from pydantic import TypeAdapter
from pydantic_core import from_json

import evals
import judges
from evals.engine.storage.transactions import engine_transaction, locked, return_connection
from evals.formats.files.text import digest_of
from evals.kinds.table import fresh_report
from evals.models import Run, StoredReport
from evals.reports.report import Report

_REPORT = TypeAdapter(Report)


def _digest_of_the_code() -> str:
    """An upgrade from git changes the code that builds a report, and not the version number."""
    packages = (Path(package.__file__ or "").parent for package in (evals, judges))
    sources = (path for folder in packages for path in sorted(folder.rglob("*.py")))
    return digest_of((path.name, path.read_bytes()) for path in sources)[:32]


_RELEASE = _digest_of_the_code()


def run_report(run: Run) -> Report:
    if not run.has_report:
        return fresh_report(run)
    if report := _load(run):
        return report
    return_connection()
    # Whoever asks while it is being built waits for that one.
    with _building(run.id):
        return _load(run) or rebuild_report(run)


def rebuild_report(run: Run) -> Report:
    report = fresh_report(run)
    json_report = zlib.compress(report.json().encode())
    row = StoredReport(
        run=run,
        ended_at=run.ended_at,
        release=_RELEASE,
        report=zlib.compress(_REPORT.dump_json(report, exclude={"json"})),
        json_report=json_report,
    )
    # A full disk must not keep anybody from a report.
    with suppress(DatabaseError):
        _save(row)
    return replace(report, json=lambda: zlib.decompress(json_report).decode())


@engine_transaction
def _save(row: StoredReport) -> None:
    if locked(Run.objects.filter(pk=row.run_id, ended_at=row.ended_at)).exists():
        row.save()


def _load(run: Run) -> Report | None:
    if compressed := _current(run).values_list("report", flat=True).first():
        with suppress(zlib.error, ValueError):
            fields = from_json(zlib.decompress(compressed))
            return _REPORT.validate_python(fields | {"json": partial(_load_json, run)})
    return None


def _load_json(run: Run) -> str:
    if compressed := _current(run).values_list("json_report", flat=True).first():
        with suppress(zlib.error):
            return zlib.decompress(compressed).decode()
    return rebuild_report(run).json()


def _current(run: Run) -> QuerySet[StoredReport]:
    return StoredReport.objects.filter(run=run, ended_at=run.ended_at, release=_RELEASE)


@lru_cache(maxsize=256)
def _building(run_id: str) -> threading.Lock:
    return threading.Lock()
