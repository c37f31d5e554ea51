"""Plain SQL, for the statements that run for every step and only for those.

Having the ORM compile them took three quarters of a step's CPU time.
"""

from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db import connection


def rows(statement: str, *values: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, adapted(*values))
        return list(cursor.fetchall())


def changes(statement: str, *values: object) -> int:
    """The number of rows changed."""
    with connection.cursor() as cursor:
        cursor.execute(statement, adapted(*values))
        return int(cursor.rowcount)


def adapted(*values: object) -> list[Any]:
    """As Django's fields would pass them to this database."""
    return [_adapted(value) for value in values]


def _adapted(value: object) -> object:
    match value:
        case UUID():
            return value.hex
        case datetime():
            return connection.ops.adapt_datetimefield_value(value)
        case date():
            return connection.ops.adapt_datefield_value(value)
    return value
