"""`skilleval show`: the evidence of a run or a batch, from local records or from a server."""

import json
import math
import sys
from pathlib import Path
from textwrap import indent

from rich.console import Console, Group

from evals.numbers import counted
from evals.reports.evidence.schema import PairEntry
from evals.reports.render import pair_text
from evals.reports.render.formats import PLAIN_TEXT_WIDTH
from judges.values import printable, storable
from skilleval_web.cli.output.console import BAD_INPUT, CommandError, say
from skilleval_web.cli.output.saved_files import SavedFiles
from skilleval_web.cli.reading.pair_sources import ServedJob, StoredJob
from skilleval_web.cli.running.api_client import Client

PAIRS_IN_BRIEF = 3


def show_pairs(
    job_id: str,
    task_id: str | None,
    server: str | None,
    folder: Path | None,
    *,
    as_json: bool,
    everything: bool,
) -> int:
    if not (job_id.isascii() and job_id.isalnum()):
        raise CommandError(
            f"{job_id} is not the id of a run. `skilleval history SKILL` lists them."
        )
    task_id = storable(task_id) if task_id else None
    saved = SavedFiles(folder) if folder else None
    job = ServedJob(Client(server), job_id) if server else StoredJob(job_id)
    console = Console(width=None if sys.stdout.isatty() else PLAIN_TEXT_WIDTH)
    count = 0
    is_brief = not (as_json or everything or task_id)
    worst: dict[tuple[str, str], PairEntry] = {}
    # A run's evidence may not fit in memory, so each pair is printed as it is read.
    for count, (pair, fetch) in enumerate(job.pairs(task_id), start=1):
        if as_json:
            print("[" if count == 1 else ",", _as_json(pair), sep="\n", end="")
        elif is_brief:
            worst = _worst_among([*worst.values(), pair])
        else:
            console.print(Group(*pair_text.render(pair)))
        if saved:
            saved.save(pair, fetch)
    for pair in worst.values():
        console.print(Group(*pair_text.abridged(pair)))
    if worst:
        say(
            f"These are the worst {len(worst)} of {counted(count, 'pair')}, shortened. For all of "
            f"a task, run `skilleval show {job.id} TASK`. For everything, add --all."
        )
    if as_json:
        print("\n]" if count else "[]")
    elif not count:
        say("It has no pairs of answers.")
        print(printable(job.report()), end="")
    if saved:
        say(saved.summary)
    return BAD_INPUT if saved and saved.refused else 0


def _worst_among(pairs: list[PairEntry]) -> dict[tuple[str, str], PairEntry]:
    """Each task gives one at most. An unscored pair is the first thing to look at."""
    worst: dict[tuple[str, str], PairEntry] = {}
    for pair in sorted(pairs, key=lambda each: -math.inf if each.score is None else each.score):
        if len(worst) < PAIRS_IN_BRIEF:
            worst.setdefault((pair.run_id, pair.task_id), pair)
    return worst


def _as_json(pair: PairEntry) -> str:
    """Keep the JSON in ASCII, since a terminal obeys some characters that JSON would not escape."""
    data = pair.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return indent(json.dumps(data, indent=2), "  ")
