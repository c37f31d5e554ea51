"""Tell the server's workers that there may be work."""

from functools import cache

from evals.engine.worker import ThreadWorker
from evals.models import Run


@cache
def server_worker() -> ThreadWorker:
    worker = ThreadWorker(Run.SERVER)
    worker.start()
    return worker


def wake() -> None:
    server_worker().wake()
