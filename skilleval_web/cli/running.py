"""Do a run or a batch in this process, and report on it."""

import logging

from evals.engine import control
from evals.engine.starting import Origin, start_batch, start_run
from evals.models import Batch, Run
from evals.plans.job import Job, Jobs
from evals.reports import terminal
from evals.reports.batches import sheet_for
from evals.reports.formats import RENDERERS
from skilleval_web.cli.boot import is_kept
from skilleval_web.cli.by_products import leave_files
from skilleval_web.cli.console import BAD_INPUT, INTERRUPTED, CommandError, caution, say
from skilleval_web.cli.flags import Output, Setup
from skilleval_web.cli.output import deliver
from skilleval_web.cli.working import work_on


def run_here(work: Job | Jobs, setup: Setup, output: Output) -> int:
    origin = Origin(control.this_process(), commit=setup.commit, branch=setup.branch)
    return finish(
        start_run(work, origin) if isinstance(work, Job) else start_batch(work, origin), output
    )


def resume_work(work_id: str | None, max_cost: float | None, output: Output) -> int:
    work = _named(work_id) if work_id else _latest_stopped()
    try:
        for run in control.stopped(work):
            if run.status != Run.Status.DONE:
                control.resume(run, control.this_process(), max_cost)
            elif max_cost is not None:
                caution(
                    f"Run {run.id} has ended. To go further, repeat its command with the new limit."
                )
    except control.RunStateError as error:
        raise CommandError(str(error)) from error
    return finish(work, output)


def finish(work: Run | Batch, output: Output) -> int:
    if output.verbose:
        logging.getLogger("evals").setLevel(logging.INFO)
    name = f"{type(work).__name__} {work.id}"
    say(name, "dim")
    was_interrupted = not work_on(work.all_runs().filter(owner=control.this_process()))
    work.refresh_from_db()
    for run in work.all_runs().done():
        leave_files(run)
    stopped = work.all_runs().exclude(status=Run.Status.DONE).first()
    # Where only some of a batch's runs have stopped, the others still have something to say.
    if not stopped or (work.all_runs().done().exists() and not was_interrupted):
        sheet = sheet_for(work)
        deliver(output, lambda form: RENDERERS[form](sheet), terminal.render(sheet))
        if not stopped:
            return sheet.exit_code
    say(f"{name} is {stopped.status}. {stopped.cause}", "red")
    if stopped.is_resumable and is_kept():
        more = " --max-cost USD" if stopped.max_cost is not None and not was_interrupted else ""
        say(f"What was paid for is kept. Carry on with: skilleval resume {work.id}{more}")
    return INTERRUPTED if was_interrupted else BAD_INPUT


def _named(work_id: str) -> Run | Batch:
    if work := Run.objects.filter(pk=work_id).first() or Batch.objects.filter(pk=work_id).first():
        return work
    raise CommandError(f"There is no run or batch {work_id}. Name none to resume the latest.")


def _latest_stopped() -> Run | Batch:
    unfinished = Run.objects.filter(status__in=Run.ACTIVE + Run.RESUMABLE).order_by("-created_at")
    for run in unfinished:
        if run.is_resumable or control.has_died(run.owner):
            return run.batch or run
    raise CommandError("There is no stopped run to resume.")
