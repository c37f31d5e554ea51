"""What every page's header needs, and lists that come a page at a time."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.functional import SimpleLazyObject
from django_htmx.http import HttpResponseClientRedirect

from evals.engine.runs.delays import Delays
from evals.formats.limits import MAX_PATH_CHARS
from evals.portfolio.entries import project_names, shared_names
from judges.values import storable

ROWS_PER_PAGE = 50


def deployment(request: HttpRequest) -> dict[str, object]:
    return {
        "is_team": settings.IS_TEAM,
        "delays": Delays(),
        "shared_names": SimpleLazyObject(shared_names),
    }


class ProjectFilter(NamedTuple):
    names: list[str]
    # No project is chosen where all are shown.
    chosen: str

    @property
    def query(self) -> str:
        """Give the query string that keeps a link in the project."""
        return f"?{urlencode({'project': self.chosen})}" if self.chosen else ""


def project_filter(request: HttpRequest) -> ProjectFilter:
    return ProjectFilter(project_names(), query_parameter(request, "project"))


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> "Page[Any]":
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))


def query_parameter(request: HttpRequest, name: str) -> str:
    """Give a query parameter, cut to the length of a file's path, the longest thing it may name."""
    return storable(request.GET.get(name, "")[:MAX_PATH_CHARS]).strip()


def is_htmx(request: HttpRequest) -> bool:
    """Say whether only a part of the page is asked for."""
    return bool(request.htmx)  # type: ignore[attr-defined]


def go_to(request: HttpRequest, address: str) -> HttpResponse:
    """Send the whole page to the address, even if only a part of it was asked for."""
    return HttpResponseClientRedirect(address) if is_htmx(request) else redirect(address)
