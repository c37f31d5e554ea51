"""The evidence of a run or a batch, pair by pair, and the files that its answers made."""

from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja.pagination import paginate
from ninja.responses import codes_4xx

from evals.models import Batch, Run
from evals.reports.evidence.entries import pair_entry
from evals.reports.evidence.files import MadeFile
from evals.reports.evidence.lookup import Place, UnknownTaskError, places_in
from evals.reports.evidence.pair import ArmEvidence
from evals.reports.evidence.schema import PairEntry
from judges.values import storable
from skilleval_web import downloads
from skilleval_web.api.base import ApiError, api
from skilleval_web.api.paging import Paging
from skilleval_web.api.schemas import Errors
from skilleval_web.links import absolute


def _entries(request: HttpRequest, places: Iterable[Place]) -> list[PairEntry]:
    def address_of(arm: ArmEvidence, file: MadeFile) -> str:
        parts = [arm.run.id, arm.pair.task_index, arm.pair.round, arm.side, file.number]
        return absolute(reverse(f"{api.urls_namespace}:download_file", args=parts), request)

    return [pair_entry(evidence, address_of) for place in places if (evidence := place.read())]


def _add_route(prefix: str, model: type[Run] | type[Batch]) -> None:
    @api.get(
        f"{prefix}/{{slug:id}}/pairs",
        response={200: list[PairEntry], codes_4xx: Errors},
        url_name=f"list_{model.noun}_pairs",
        operation_id=f"list_{model.noun}_pairs",
        summary=f"List a {model.noun}'s pairs",
        by_alias=True,
        exclude_unset=True,
    )
    @paginate(Paging, entries=_entries)
    def list_pairs(request: HttpRequest, id: str, task: str | None = None) -> object:
        """Each has its answers, actions, checks, judgements and files. `task` is a task's id."""
        job = get_object_or_404(model, pk=id)
        assert isinstance(job, Run | Batch)
        try:
            return places_in(job, storable(task) if task else None)
        except UnknownTaskError as error:
            raise ApiError(422, "task", str(error)) from error


@api.get(
    "/runs/{slug:id}/tasks/{int:task_index}/rounds/{int:round}/{slug:side}/files/{int:number}",
    url_name="download_file",
    operation_id="download_file",
    summary="Download a file that an answer made",
)
def download_file(
    request: HttpRequest, id: str, task_index: int, round: int, side: str, number: int
) -> HttpResponse:
    """Take its address from the file's `url` in the list of pairs."""
    return downloads.made_file(id, task_index, round, side, number)


_add_route("/runs", Run)
_add_route("/batches", Batch)
