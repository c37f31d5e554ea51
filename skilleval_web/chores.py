"""What a server does every few seconds, besides its runs."""

from evals.engine.storage.pruning import apply_retention_rule
from evals.portfolio.refresh import refresh_outdated
from evals.portfolio.watches import advance_watches
from skilleval_web.api.callbacks import deliver_due


def do_chores() -> None:
    refresh_outdated()
    advance_watches()
    deliver_due()
    apply_retention_rule()
