"""Addresses that leave the server."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


def absolute(path: str, request: HttpRequest) -> str:
    return (
        f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)
    )


def run_page(run_id: str, request: HttpRequest) -> str:
    return absolute(reverse("run", args=[run_id]), request)
