"""Do a run in this process, and report on it."""

import logging

from evals.engine import control
from evals.engine.starting import Origin, start_run
from evals.models import Run
from evals.plans.comparison import Comparison
from evals.plans.plan import Plan
from evals.reports import terminal
from evals.reports.formats import RENDERERS
from evals.reports.gate import gate
from evals.reports.summary import Summary
from skilleval_web.cli.boot import is_kept
from skilleval_web.cli.console import BAD_INPUT, INTERRUPTED, CommandError, exit_code, say
from skilleval_web.cli.flags import Output, Setup
from skilleval_web.cli.output import deliver
from skilleval_web.cli.working import work_on


def run_plan(comparison: Comparison, plan: Plan, setup: Setup, output: Output) -> int:
    origin = Origin(control.this_process(), commit=setup.commit, branch=setup.branch)
    return finish(start_run(comparison, plan, origin), output)


def resume_run(run_id: str | None, output: Output) -> int:
    run = _named(run_id) if run_id else _latest_stopped()
    if run.status != Run.Status.DONE:
        try:
            control.resume(run, control.this_process())
        except control.RunStateError as error:
            raise CommandError(str(error)) from error
    return finish(run, output)


def finish(run: Run, output: Output) -> int:
    if output.verbose:
        logging.getLogger("evals").setLevel(logging.INFO)
    was_interrupted = run.is_active and not work_on(run)
    if run.status == Run.Status.DONE:
        summary = Summary.of(run)
        deliver(output, lambda form: RENDERERS[form](summary), terminal.render(summary))
        return exit_code(summary.verdict, gate(summary).passed)
    say(f"Run {run.id} is {run.status}. {run.cause}", "red")
    if run.is_resumable and is_kept():
        say(f"What was paid for is kept. Carry on with: skilleval resume {run.id}")
    return INTERRUPTED if was_interrupted else BAD_INPUT


def _named(run_id: str) -> Run:
    if run := Run.objects.filter(pk=run_id).first():
        return run
    raise CommandError(f"There is no run {run_id}. Name none to resume the latest.")


def _latest_stopped() -> Run:
    unfinished = Run.objects.filter(status__in=Run.ACTIVE + Run.RESUMABLE).order_by("-created_at")
    for run in unfinished:
        if run.is_resumable or control.has_died(run.owner):
            return run
    raise CommandError("There is no stopped run to resume.")
