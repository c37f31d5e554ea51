"""`show` gets its pairs from the records here, or from a server, in the same shape."""

from collections.abc import Callable, Iterator

from django.conf import settings
from pydantic import BaseModel, ValidationError

from evals.models.runs import find_job
from evals.reports.evidence.entries import pair_entry
from evals.reports.evidence.lookup import NoPairsError, UnknownTaskError, places_in
from evals.reports.evidence.pair import PairEvidence
from evals.reports.evidence.schema import PairEntry
from judges.pairs import Side
from skilleval_web.cli.api_client import Client, NotFoundError
from skilleval_web.cli.console import CommandError
from skilleval_web.cli.django_setup import has_records, open_records

PAIRS_PER_REQUEST = 20

# This gives the content of a file, by its arm and its place among that arm's files.
Fetch = Callable[[Side, int], bytes]
Pairs = Iterator[tuple[PairEntry, Fetch]]


class _Page(BaseModel):
    count: int
    items: list[PairEntry]


def stored_pairs(job_id: str, task_id: str | None) -> Pairs:
    if has_records():
        open_records()
    if not (job := has_records() and find_job(job_id)):
        place = "the team's records" if settings.IS_TEAM else settings.HOME
        raise CommandError(
            f"There is no run {job_id} in {place}. If it ran on a server, add --server URL. "
            "A run with --no-history leaves nothing to show."
        )
    try:
        places = places_in(job, task_id)
    except (NoPairsError, UnknownTaskError) as error:
        raise CommandError(str(error)) from error
    for evidence in filter(None, (each.read() for each in places)):
        yield pair_entry(evidence), _reader(evidence)


def _reader(evidence: PairEvidence) -> Fetch:
    return lambda side, number: evidence.arms[side].files[number].content or b""


def served_pairs(client: Client, job_id: str, task_id: str | None) -> Pairs:
    query: dict[str, object] = {"limit": PAIRS_PER_REQUEST}
    query |= {"task": task_id} if task_id else {}
    for route in (f"/runs/{job_id}/pairs", f"/batches/{job_id}/pairs"):
        try:
            page = _page(client, route, query)
        except NotFoundError:
            continue
        for offset in range(0, page.count, PAIRS_PER_REQUEST):
            page = _page(client, route, query | {"offset": offset}) if offset else page
            yield from ((pair, _downloader(client, pair)) for pair in page.items)
        return
    raise CommandError(f"{client.address} has no run {job_id}, or is too old to show one.")


def _page(client: Client, route: str, query: dict[str, object]) -> _Page:
    try:
        return _Page.model_validate(client.json("GET", route, params=query))
    except ValidationError as error:
        raise CommandError(f"{client.address} does not answer as skilleval does.") from error


def _downloader(client: Client, pair: PairEntry) -> Fetch:
    def download(side: Side, number: int) -> bytes:
        # Only the route is taken from the address, so that the token goes to no other host.
        route = (pair.arms[side].files[number].url or "").rpartition("/api/v1")[2]
        return client.call("GET", route).content

    return download
