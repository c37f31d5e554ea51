"""Load balancers and containers use this route to check the server's health."""

import threading
import time
from contextlib import suppress

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from evals.models import Policy

SECONDS_TO_ANSWER = 3


class _Probe(threading.Thread):
    """A database that hangs raises no error, so it is asked in a thread that can be left behind."""

    latest: "_Probe | None" = None

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.deadline = time.monotonic() + SECONDS_TO_ANSWER
        self.was_answered = False

    def run(self) -> None:
        with suppress(DatabaseError):
            Policy.objects.exists()
            self.was_answered = True
        connection.close()


@require_safe
@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    """The broker is not asked: without it, runs are still taken and kept."""
    if _database_answers():
        return JsonResponse({"status": "ok"})
    return JsonResponse({"status": "the database is unavailable"}, status=503)


def _database_answers() -> bool:
    """Checks share a probe that is still out, so that a long hang piles up no threads."""
    probe = _Probe.latest
    if probe is None or not probe.is_alive():
        probe = _Probe()
        probe.start()
        _Probe.latest = probe
    probe.join(max(probe.deadline - time.monotonic(), 0))
    return probe.was_answered
