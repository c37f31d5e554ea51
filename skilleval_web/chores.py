"""What a server does every few seconds, besides its runs."""

from evals.portfolio.watches import advance_watches
from skilleval_web.api.callbacks import deliver_due


def do_chores() -> None:
    """The sweep that follows wakes the workers for any run that a watch has started."""
    advance_watches()
    deliver_due()
