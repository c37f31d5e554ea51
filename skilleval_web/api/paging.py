"""Lists come a page at a time."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from ninja import Field, Schema


class Paging(Schema):
    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=1_000_000_000)

    def page(self, rows: QuerySet[Any], entry: Callable[[Any], object]) -> dict[str, object]:
        chosen = rows[self.offset : self.offset + self.limit]
        return {"count": rows.count(), "items": [entry(row) for row in chosen]}
