"""Measures the database's tables, by what they hold."""

from collections import Counter
from typing import NamedTuple

from django.db import OperationalError, connection

from evals.models import (
    Call,
    FrozenPlan,
    Pair,
    Run,
    RunStats,
    Step,
    StoredFile,
    StoredReport,
    StoredText,
    TextUse,
)

_PARTS = {
    "Texts: prompts, answers and transcripts": (StoredText, TextUse),
    "Calls and steps": (Call, Step, Step.calls.through),
    "Runs, scores and reports": (Run, FrozenPlan, Pair, RunStats, StoredReport),
    "Files of skills and suites": (StoredFile,),
}
_SIZES_OF_TABLES = {
    "postgresql": "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables",
    "sqlite": (
        "SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) "
        "WHERE aggregate = TRUE GROUP BY tbl_name"
    ),
}
_TOTAL_SIZE = {
    "postgresql": "SELECT pg_database_size(current_database())",
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
}


class Size(NamedTuple):
    part: str
    bytes: int


def database_bytes() -> int:
    with connection.cursor() as cursor:
        cursor.execute(_TOTAL_SIZE[connection.vendor])
        return int(cursor.fetchone()[0])


def sizes() -> list[Size]:
    """Each part includes its indexes."""
    try:
        with connection.cursor() as cursor:
            cursor.execute(_SIZES_OF_TABLES[connection.vendor])
            by_table = Counter[str](dict(cursor.fetchall()))
    except OperationalError:
        # Some builds of SQLite cannot measure their tables.
        return []
    return [
        Size(part, sum(by_table[model._meta.db_table] for model in models))
        for part, models in _PARTS.items()
    ]


def shrink_file() -> None:
    """Give freed space back to the disk. PostgreSQL reuses it by itself, without being stopped."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
