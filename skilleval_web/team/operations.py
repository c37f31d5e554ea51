"""The page that shows an administrator the workers, the queue and the database's size."""

from django.db.models import Count, F, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evals.engine.runs.delays import is_recent
from evals.engine.storage.sizes import database_bytes, sizes
from evals.models import Policy, Run, Step, WorkerProcess
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.navigation import page_of


@needs(Role.ADMINISTRATOR)
def operations_page(request: HttpRequest) -> HttpResponse:
    workers = WorkerProcess.objects.annotate(is_alive=is_recent("seen_at"))
    active = Run.objects.active()
    context = {
        "workers": workers.order_by("-is_alive", "name"),
        "queue": active.aggregate(
            runs=Count("pk"), steps=Sum(F("step_count") - F("steps_closed"), default=0)
        ),
        "in_flight": Step.objects.filter(state=Step.State.LEASED).count(),
        "page": page_of(request, active.with_names().order_by("created_at")),
        "paused": Run.objects.filter(status=Run.Status.PAUSED).with_names().order_by("-created_at"),
        "sizes": sizes(),
        "total_size": database_bytes(),
        "evidence_days": Policy.current().evidence_days,
    }
    return render(request, "team/operations.html", context)
