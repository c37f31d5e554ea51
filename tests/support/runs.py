"""Runs done by the real engine, inside the test's process."""

import json

from evals.engine.runs import Origin, start_run
from evals.engine.worker import ThreadWorker
from evals.kinds import table
from evals.kinds.comparison.request import comparison_request
from evals.kinds.table import report_of
from evals.models import Run
from evals.plans.options import Options
from evals.reports.render.formats import RENDERERS
from evals.runners.rules import Rules
from tests.support import planted
from tests.support.commands import PATIENCE_SECONDS
from tests.support.models import FLAGS, MODELS

__all__ = ["FLAGS", "MODELS", "as_json", "evaluate", "rendered", "start", "summary_of", "work"]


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


def summary_of(run):
    run.refresh_from_db()
    return table.summary_of(run)


def evaluate(comparison=None, **options):
    run = start(comparison, **options)
    work()
    return summary_of(run)


def rendered(summary, form="text"):
    return RENDERERS[form](report_of(summary))


def as_json(summary):
    return json.loads(rendered(summary, "json"))
