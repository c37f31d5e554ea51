"""`show` gets its pairs from local records or from a server, in the same shape."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

from django.conf import settings
from pydantic import BaseModel, ValidationError

from evals.batches.report import build_report
from evals.models.runs import Run, find_job
from evals.reports.evidence.entries import pair_entry
from evals.reports.evidence.lookup import UnknownTaskError, places_in
from evals.reports.evidence.pair import PairEvidence
from evals.reports.evidence.schema import PairEntry
from evals.reports.render.formats import RENDERERS
from judges.pairs import Side
from skilleval_web.cli.django_setup import has_records, open_records
from skilleval_web.cli.output.console import CommandError
from skilleval_web.cli.running.api_client import Client, NotFoundError

PAIRS_PER_REQUEST = 20
LATEST = "latest"

# A file's content is fetched by its arm, and its place among that arm's files.
Fetch = Callable[[Side, int], bytes]
Pairs = Iterator[tuple[PairEntry, Fetch]]


class _Page(BaseModel):
    count: int
    items: list[PairEntry]


class StoredJob:
    def __init__(self, job_id: str) -> None:
        if has_records():
            open_records()
        if job_id == LATEST:
            run = Run.objects.order_by("-created_at").first() if has_records() else None
            if run is None:
                raise CommandError("Nothing has been run here yet. For a server, add --server URL.")
            job_id = run.job_id
        if not (job := find_job(job_id) if has_records() else None):
            place = "the team's records" if settings.IS_TEAM else settings.HOME
            raise CommandError(
                f"There is no run {job_id} in {place}. If it ran on a server, add --server URL. "
                "A run with --no-history leaves nothing to show."
            )
        self._job, self.id = job, job.id

    def pairs(self, task_id: str | None) -> Pairs:
        try:
            places = places_in(self._job, task_id)
        except UnknownTaskError as error:
            raise CommandError(str(error)) from error
        for evidence in filter(None, (each.read() for each in places)):
            yield pair_entry(evidence), _reader(evidence)

    def report(self) -> str:
        if not (job := self._job).has_report:
            raise CommandError(f"The {job.noun} is {job.status}, so it has no report.")
        return RENDERERS["text"](build_report(job))


class ServedJob:
    def __init__(self, client: Client, job_id: str) -> None:
        if job_id == LATEST:
            if not (runs := client.json("GET", "/runs", params={"limit": 1})["items"]):
                raise CommandError(f"Nothing has been run on {client.address} yet.")
            job_id = runs[0].get("batch") or runs[0]["id"]
        self._client, self.id = client, job_id
        for route in (f"/runs/{job_id}", f"/batches/{job_id}"):
            with suppress(NotFoundError):
                client.call("GET", f"{route}/pairs", params={"limit": 1})
                self._route = route
                return
        raise CommandError(f"{client.address} has no run {job_id}, or is too old to show one.")

    def pairs(self, task_id: str | None) -> Pairs:
        for offset in count(step=PAIRS_PER_REQUEST):
            page = self._page(offset, task_id)
            yield from ((pair, _downloader(self._client, pair)) for pair in page.items)
            if offset + PAIRS_PER_REQUEST >= page.count:
                return

    def report(self) -> str:
        return self._client.call("GET", f"{self._route}/report", params={"format": "text"}).text

    def _page(self, offset: int, task_id: str | None) -> _Page:
        query = {"limit": PAIRS_PER_REQUEST, "offset": offset, "task": task_id}
        content = self._client.json("GET", f"{self._route}/pairs", params=query)
        try:
            return _Page.model_validate(content)
        except ValidationError as error:
            address = self._client.address
            raise CommandError(f"{address} does not answer as skilleval does.") from error


def _reader(evidence: PairEvidence) -> Fetch:
    return lambda side, number: evidence.arms[side].files[number].content or b""


def _downloader(client: Client, pair: PairEntry) -> Fetch:
    def download(side: Side, number: int) -> bytes:
        # Only the route is taken from the address, so that the token goes to no other host.
        route = (pair.arms[side].files[number].url or "").rpartition("/api/v1")[2]
        return client.call("GET", route).content

    return download
