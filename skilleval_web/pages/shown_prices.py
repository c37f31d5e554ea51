"""A form sends back the price that it showed, so that no other is agreed to by a quick click."""

from evals.documents import stable_hash
from evals.services import Preview

# An estimate follows the length of recent replies, so it drifts while other runs go on.
TOLERATED_RISE = 1.1


def mark_of(preview: Preview) -> str:
    """Name what was priced, and its price."""
    likely = preview.estimate
    work = stable_hash([preview.models, likely.calls, likely.input_tokens, likely.cost is None])
    return f"{work} {likely.cost or 0}"


def was_shown(mark: str, shown: str | None) -> bool:
    """A script has no screen and sends no mark, so it is taken at its word."""
    if shown is None:
        return True
    (work, _, cost), (shown_work, _, shown_cost) = mark.partition(" "), shown.partition(" ")
    try:
        return work == shown_work and float(cost) <= TOLERATED_RISE * float(shown_cost)
    except ValueError:
        return False
