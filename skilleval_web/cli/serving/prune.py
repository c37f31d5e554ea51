"""`skilleval prune`."""

import time

from django.db import OperationalError
from django.template.defaultfilters import filesizeformat
from rich.prompt import Confirm

from evals.commits.cache import cache_path
from evals.engine.storage.packs import delete_unused_packs
from evals.engine.storage.pruning import prunable, prune
from evals.engine.storage.sizes import database_bytes, shrink_file
from evals.models import Policy, Run
from evals.numbers import counted
from evals.workspace.folders import remove
from evals.workspace.starting.states import drop_states
from skilleval_web.cli.output.console import errors, has_a_person, say, warn

DEFAULT_DAYS = 90
DAYS_FOR_MIRRORS = 30


def prune_evidence(days: int | None, *, yes: bool) -> None:
    _clear_the_cache()
    if days is None:
        days = Policy.current().evidence_days or DEFAULT_DAYS
    age = f"ended more than {counted(days, 'day')} ago"
    if not (count := prunable(days).count()):
        say(f"There is nothing to prune in the runs that {age}.")
        return
    say(
        "This drops, for good, the prompts, answers, files, transcripts and test output of "
        f"{counted(count, 'run')} that {age}. Verdicts, scores, trends and spend stay."
    )
    if not (yes or (has_a_person() and Confirm.ask("Drop them?", console=errors, default=False))):
        say("Nothing was dropped. Add --yes to agree.")
        return
    before = database_bytes()
    pruned = prune(days)
    # The file is locked while it is rewritten, which would hold up a run.
    if not Run.objects.active().exists():
        try:
            shrink_file()
        except OperationalError as error:
            warn(f"The freed space will be reused, but the file was not made smaller: {error}.")
    sizes = f"{filesizeformat(before)} before, and {filesizeformat(database_bytes())} now"
    say(f"Pruned {counted(pruned, 'run')}. The database took {sizes}.")


def _clear_the_cache() -> None:
    """All of it can be made again, so nobody is asked."""
    delete_unused_packs()
    if not (cache := cache_path()).exists():
        return
    but = f", but for {in_use} in use" if (in_use := drop_states()) else ""
    say(f"Cleared the starting states in {cache}{but}.")
    # Other folders' records share the mirrors, and their runs may still need them.
    mirrors = cache / "mirrors"
    if mirrors.exists() and time.time() - mirrors.stat().st_mtime > DAYS_FOR_MIRRORS * 86_400:
        remove(mirrors)
        say(f"Cleared its commits too, which nothing had used for {DAYS_FOR_MIRRORS} days.")
