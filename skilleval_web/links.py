"""The addresses of pages."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from evals.models import Batch, Run


def absolute(path: str, request: HttpRequest) -> str:
    return (
        f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)
    )


def path_of(work: Run | Batch) -> str:
    return reverse("run" if isinstance(work, Run) else "batch", args=[work.id])
