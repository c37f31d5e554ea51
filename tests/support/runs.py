"""Runs done by the real engine, inside the test's process."""

import json
from contextlib import contextmanager

from evals.engine.runs import submission
from evals.engine.steps.worker import ThreadWorker
from evals.kinds.comparison.planning.request import comparison_request
from evals.kinds.stored_reports import run_report
from evals.kinds.table import KINDS
from evals.models import Run
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from evals.reports.render.formats import RENDERERS
from evals.services import Origin
from tests.support import planted
from tests.support.commands import PATIENCE_SECONDS
from tests.support.models import FLAGS, MODELS

__all__ = ["FLAGS", "MODELS"]


def start(comparison=None, origin=None, rules=None, **options):
    comparison = comparison or planted.comparison()
    models = {"model": MODELS["model"]} if "judge_provider" in options else MODELS
    job = comparison_request(comparison, Options(**models | options), rules or Rules())
    return start_run(job, origin or Origin())


def work(owner=Run.SERVER):
    worker = ThreadWorker(owner)
    worker.wake()
    try:
        assert worker.wait_until_idle(PATIENCE_SECONDS)
    finally:
        worker.close()


@contextmanager
def working():
    """A worker that goes on looking for work, as a server's does."""
    worker = ThreadWorker(Run.SERVER)
    worker.every(0.1, worker.wake)
    worker.start()
    try:
        yield worker
    finally:
        worker.stop_claiming()
        worker.wait_until_idle(PATIENCE_SECONDS)
        worker.close()


def summary_of(run):
    run.refresh_from_db()
    return KINDS[run.kind].summary.of(run)


def report_of(summary):
    return run_report(summary.run)


def evaluate(comparison=None, **options):
    run = start(comparison, **options)
    work()
    return summary_of(run)


def rendered(summary, form="text"):
    return RENDERERS[form](report_of(summary))


def as_json(summary):
    return json.loads(rendered(summary, "json"))


def start_run(request, origin):
    return start_work(Work.single(request), origin)


def start_work(work, origin):
    """No worker is woken, and no rule of a server is checked."""
    return submission.start(submission.prepare(work, origin))


def start_batch(skills, tasks=2):
    requests = [
        comparison_request(
            planted.comparison(tasks, name=f"skill-{number}"), Options(**MODELS), Rules()
        )
        for number in range(skills)
    ]
    return start_work(Work(requests), Origin())
