"""The server's workers: threads of this process, or Celery's where there is a broker."""

from functools import cache

from django.conf import settings

from evals.engine.steps.worker import ThreadWorker
from evals.models import Run


@cache
def thread_worker() -> ThreadWorker:
    from skilleval_web.chores import do_chores

    worker = ThreadWorker(Run.SERVER)
    worker.every(worker.SECONDS_BETWEEN_SWEEPS, do_chores)
    worker.start()
    return worker


def wake() -> None:
    """Say that there may be work."""
    if settings.BROKER_URL:
        from skilleval_web.celery import send_wake_up

        send_wake_up()
    else:
        thread_worker().wake()
