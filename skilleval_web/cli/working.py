"""Work on this process's runs until they end, or until someone interrupts."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from django.db.models import QuerySet

from evals.engine import control
from evals.engine.worker import ThreadWorker
from evals.models import Run
from evals.numbers import counted
from evals.providers import prices
from evals.providers.errors import FatalError
from evals.providers.messages import Usage
from evals.providers.registry import prepare
from evals.reports.usage import progress
from skilleval_web.cli.console import has_a_person, say
from skilleval_web.cli.progress import progress_display

SECONDS_BETWEEN_LOOKS = 0.25
# With nobody to press Ctrl-C again. CI servers kill a cancelled job after a few seconds.
UNATTENDED_GRACE_SECONDS = 5
PATIENT_SECONDS = 600
SECONDS_TO_SEND_THE_FIRST_CALLS = 1
INTERRUPTION = "It was interrupted."


def work_on(runs: QuerySet[Run]) -> bool:
    """Says whether it went uninterrupted."""
    if not (active := list(runs.filter(status__in=Run.ACTIVE))):
        return True
    worker = ThreadWorker(control.this_process())
    models = {model for run in active for model in run.plan.models.values()}
    try:
        for model in models:
            prepare(model)
        worker.start()
        threading.Thread(target=_load_while_waiting, args=[models], daemon=True).start()
        _follow(runs, worker)
    except FatalError as error:
        for run in active:
            control.fail(run, str(error))
    except KeyboardInterrupt:
        for run in active:
            control.pause(run, INTERRUPTION)
        return False
    finally:
        wind_down(worker, runs.exclude(cause="").values_list("cause", flat=True).first() or "")
    return True


def wind_down(worker: ThreadWorker, cause: str) -> None:
    """Calls in flight are paid for, so give them time to be stored."""
    worker.stop_claiming()
    with suppress(KeyboardInterrupt):
        if not worker.wait_until_idle(1):
            # A run without a cause is done, and only its history file is still being written.
            if cause and worker.held:
                calls = counted(len(worker.held), "call")
                say(f"{cause} Waiting to keep {calls} in flight; Ctrl-C drops them.")
            is_patient = has_a_person() or not cause
            worker.wait_until_idle(PATIENT_SECONDS if is_patient else UNATTENDED_GRACE_SECONDS)
    worker.close()


def _load_while_waiting(models: set[str]) -> None:
    """The price list and SciPy are slow to load, and the first calls leave time for that."""
    time.sleep(SECONDS_TO_SEND_THE_FIRST_CALLS)
    for model in models:
        prices.cost(model, Usage())
    import_module("scipy.special")


def _follow(runs: QuerySet[Run], worker: ThreadWorker) -> None:
    is_active = True
    with progress_display() as show, _interrupts_deferred() as interrupted:
        while is_active:
            if interrupted.is_set():
                raise KeyboardInterrupt
            is_idle = worker.wait_until_idle(SECONDS_BETWEEN_LOOKS)
            is_active = runs.filter(status__in=Run.ACTIVE).exists()
            now = progress(runs)
            show(now.done, now.total, now.spent)
            if is_idle and is_active:
                time.sleep(SECONDS_BETWEEN_LOOKS)


@contextmanager
def _interrupts_deferred() -> Iterator[threading.Event]:
    """So that Ctrl-C does not land in the middle of a query."""
    interrupted = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(each, lambda *_: interrupted.set()) for each in signals]
    try:
        yield interrupted
    finally:
        for each, handler in zip(signals, before, strict=True):
            signal.signal(each, handler)
