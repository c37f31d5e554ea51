"""The addresses of pages."""

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from evals.models import Job


def absolute(path: str, request: HttpRequest) -> str:
    return (
        f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)
    )


def path_of(job: Job) -> str:
    return reverse(job.noun, args=[job.id])
