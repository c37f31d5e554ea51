"""Plain SQL, for the statements that run for every step and only for those.

Having the ORM compile them took three quarters of a step's CPU time.
"""

import json
from datetime import date, datetime
from functools import lru_cache
from typing import Any, TypeVar, cast
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

from evals.models import Policy
from judges.values import Value

Record = TypeVar("Record", bound=Model)
_NO_POLICY = Policy(pk=1)


def rows(statement: str, *values: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, adapted(*values))
        return list(cursor.fetchall())


def changes(statement: str, *values: object) -> int:
    """The number of rows changed."""
    with connection.cursor() as cursor:
        cursor.execute(statement, adapted(*values))
        return int(cursor.rowcount)


def insert(row: Model) -> None:
    meta, fields = row._meta, row._meta.concrete_fields
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = [field.get_db_prep_save(getattr(row, field.attname), _real()) for field in fields]
    slots = ", ".join(["%s"] * len(values))
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {meta.db_table} ({columns}) VALUES ({slots})", values)


def record(model: type[Record], statement: str, *values: object) -> Record | None:
    """For reading only: while its row stays the same, every caller gets the same object."""
    found = rows(statement, *values)
    return cast(Record, _record(model, statement, values, found[0])) if found else None


def policy() -> Policy:
    return record(Policy, "SELECT * FROM evals_policy") or _NO_POLICY


@lru_cache(maxsize=128)
def _record(model: type[Model], statement: str, values: tuple[object, ...], row: object) -> Model:
    return model._default_manager.raw(statement, values)[0]


def as_json(stored: Any) -> Any:
    """A JSON column as `rows` gives it."""
    return None if stored is None else json.loads(stored)


def _real() -> BaseDatabaseWrapper:
    return connections[DEFAULT_DB_ALIAS]


def adapted(*values: object) -> list[Any]:
    """As Django's fields would pass them to this database."""
    return [_adapted(value) for value in values]


def _adapted(value: object) -> object:
    match value:
        case UUID():
            return value.hex
        case datetime():
            return connection.ops.adapt_datetimefield_value(value)
        case Value():
            return connection.ops.adapt_json_value(value.model_dump(mode="json"), None)
        case date():
            return connection.ops.adapt_datefield_value(value)
    return value
