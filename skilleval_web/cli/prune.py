"""`skilleval prune`."""

from django.db import OperationalError
from django.template.defaultfilters import filesizeformat
from rich.prompt import Confirm

from evals.engine.pruning import prunable, prune
from evals.engine.sizes import database_bytes, shrink_file
from evals.models import Policy, Run
from evals.numbers import counted
from skilleval_web.cli.console import errors, has_a_person, say, warn

DEFAULT_DAYS = 90


def prune_evidence(days: int | None, *, yes: bool) -> None:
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
