"""Load balancers and containers check the server's health here."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from evals.models import Policy


@require_safe
@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    """The broker is not asked: without it, runs are still taken and kept."""
    try:
        Policy.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database is unavailable"}, status=503)
    return JsonResponse({"status": "ok"})
