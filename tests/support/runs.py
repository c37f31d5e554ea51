"""Runs done by the real engine, inside the test's process."""

from evals.engine.starting import Origin, start_run
from evals.engine.worker import ThreadWorker
from evals.models import Run
from evals.plans.options import Options
from evals.plans.plan import make_plan
from evals.reports.summary import Summary
from tests.support import planted
from tests.support.commands import PATIENCE_SECONDS
from tests.support.models import FLAGS, MODELS

__all__ = ["FLAGS", "MODELS", "evaluate", "start", "summary_of", "work"]


def start(comparison=None, origin=None, **options):
    comparison = comparison or planted.comparison()
    models = {"model": MODELS["model"]} if "judge_provider" in options else MODELS
    plan = make_plan(comparison, Options(**models | options))
    return start_run(comparison, plan, origin or Origin())


def work(owner=Run.SERVER):
    worker = ThreadWorker(owner)
    worker.wake()
    try:
        assert worker.wait_until_idle(PATIENCE_SECONDS)
    finally:
        worker.close()


def summary_of(run):
    run.refresh_from_db()
    return Summary.of(run)


def evaluate(comparison=None, **options):
    run = start(comparison, **options)
    work()
    return summary_of(run)
