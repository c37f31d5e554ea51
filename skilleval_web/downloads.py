"""What an agent made leaves the server only this way, so that no browser takes it for our page."""

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from evals.models import Run
from evals.reports.evidence.lookup import Place, find_file


def made_file(run_id: str, task_index: int, round: int, side: str, number: int) -> HttpResponse:
    place = Place(get_object_or_404(Run, pk=run_id), task_index, round)
    if not (file := find_file(place, side, number)):
        raise Http404
    headers = {
        "Content-Disposition": content_disposition_header(True, file.path.rpartition("/")[2]),
        "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(file.content, content_type="application/octet-stream", headers=headers)
