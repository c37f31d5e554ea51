"""Lists come a page at a time."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination


class Paging(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(50, ge=1, le=200)
        # A larger number would overflow in the database.
        offset: int = Field(0, ge=0, le=1_000_000_000)

    def __init__(self, entries: Callable[[HttpRequest, Any], object] | None = None) -> None:
        """`entries` turns the rows of the page into what is sent, where a schema alone cannot."""
        super().__init__()
        self._entries = entries

    def paginate_queryset(
        self, queryset: QuerySet[Any], pagination: Any, request: HttpRequest, **params: Any
    ) -> Any:
        page = super().paginate_queryset(queryset, pagination, request, **params)
        if self._entries:
            page["items"] = self._entries(request, page["items"])
        return page
