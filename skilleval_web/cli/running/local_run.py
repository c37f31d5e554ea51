"""A run or a batch is worked on in this process until it ends or someone interrupts."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module

from django.db import DatabaseError

from evals import services
from evals.batches.report import build_report
from evals.batches.search.state import KINDS_OF_A_SEARCH
from evals.engine.runs import control
from evals.engine.runs.delays import Delays
from evals.engine.runs.owners import this_process
from evals.engine.steps.performing import prepare_machine
from evals.engine.steps.worker import ThreadWorker
from evals.models import Job, Run
from evals.models.runs import RunQuerySet, find_job
from evals.numbers import counted
from evals.providers import prices
from evals.providers.errors import FatalError
from evals.providers.messages import Usage
from evals.providers.registry import prepare
from evals.reports.render import terminal
from evals.reports.usage import progress
from skilleval_web.cli.django_setup import records_are_kept
from skilleval_web.cli.flags import OutputFlags
from skilleval_web.cli.output.console import (
    BAD_INPUT,
    INTERRUPTED,
    CommandError,
    has_a_person,
    say,
    warn,
)
from skilleval_web.cli.output.next_step import next_step
from skilleval_web.cli.output.output_files import write_output_files
from skilleval_web.cli.output.reports import HOW_TO_APPLY, Sequel, deliver
from skilleval_web.cli.running.progress import progress_display
from skilleval_web.report_forms import rendered

SECONDS_BETWEEN_LOOKS = 0.25
# In CI nobody presses Ctrl-C again, and a cancelled job is killed after a few seconds.
UNATTENDED_GRACE_SECONDS = 5
PATIENT_SECONDS = 600
SECONDS_TO_SEND_THE_FIRST_CALLS = 1
INTERRUPTION = "It was interrupted."


def resume_job(job_id: str | None, max_cost: float | None, output: OutputFlags) -> int:
    job = _named(job_id) if job_id else _latest_stopped()
    if job.status != Run.Status.DONE or _was_cut_short_by_outage(job):
        try:
            services.resume(job, max_cost, this_process())
        except control.RunStateError as error:
            raise CommandError(str(error)) from error
    elif max_cost is not None:
        warn(f"{_name(job)} has ended. To go further, repeat its command with the new limit.")
    return finish(job, output)


def finish(job: Job, output: OutputFlags, then: Sequel | None = None) -> int:
    """Work on the job until it stops, report on it, and give the command's exit code."""
    if output.verbose:
        logging.getLogger("evals").setLevel(logging.INFO)
    say(_name(job), "dim")
    was_interrupted = not work_on(job.all_runs().filter(owner=this_process()))
    job.refresh_from_db()
    for run in job.all_runs().done():
        write_output_files(run)
    stopped = job.all_runs().exclude(status=Run.Status.DONE).first()
    if stopped is None:
        exit_code = _deliver_report(job, output, then)
        if _was_cut_short_by_outage(job) and records_are_kept():
            say(f"Once the provider is back, buy what is missing with: skilleval resume {job.id}")
        return exit_code
    if job.has_report and not was_interrupted:
        _deliver_report(job, output)
    if stopped.is_active and was_interrupted:
        stopped.status, stopped.cause = Run.Status.PAUSED, INTERRUPTION
    say(f"{_name(job)} is {stopped.status}. {stopped.cause}", "red")
    if stopped.is_resumable and records_are_kept():
        more = " --max-cost USD" if stopped.max_cost is not None and not was_interrupted else ""
        say(f"What was paid for is kept. Carry on with: skilleval resume {job.id}{more}")
        if stopped.status == Run.Status.FAILED:
            say("That keeps its settings. To change a model or a flag, repeat the first command.")
    return INTERRUPTED if was_interrupted else BAD_INPUT


def _deliver_report(job: Job, output: OutputFlags, then: Sequel | None = None) -> int:
    report = build_report(job)
    if not records_are_kept():
        report = replace(report, show_command="")
    deliver(output, lambda form: rendered(job, report, form), terminal.render(report))
    if then:
        then(report.json())
    elif report.diff:
        say(HOW_TO_APPLY)
    elif records_are_kept() and (step := next_step(job, report)):
        say(f"Next, {step}")
    return report.exit_code


def _was_cut_short_by_outage(job: Job) -> bool:
    return any(run.was_cut_short_by_outage for run in job.all_runs().exclude(lost_to_outage=""))


def _name(job: Job) -> str:
    return f"{job.noun.capitalize()} {job.id}"


def _named(job_id: str) -> Job:
    if job := find_job(job_id):
        return job
    raise CommandError(f"There is no run or batch {job_id}. Name none to resume the latest.")


def _latest_stopped() -> Job:
    candidates = Run.objects.unfinished() | Run.objects.done().exclude(lost_to_outage="")
    for run in candidates.order_by("-created_at"):
        if control.can_resume(run):
            return run.batch or run
    raise CommandError("There is no stopped run to resume.")


def work_on(runs: RunQuerySet) -> bool:
    """Work on these runs until they end, and say whether that went uninterrupted."""
    if not (active := list(runs.filter(status__in=Run.ACTIVE))):
        return True
    worker = ThreadWorker(this_process())
    models = {model for run in active for model in run.plan.models.values()}
    cause = ""
    try:
        for model in models:
            prepare(model)
        for run in active:
            prepare_machine(run.plan, say)
        worker.start()
        threading.Thread(target=_load_while_waiting, args=[models], daemon=True).start()
        _follow(runs, worker)
        cause = runs.exclude(cause="").values_list("cause", flat=True).first() or ""
    except FatalError as error:
        for run in active:
            control.fail(run, str(error))
    except KeyboardInterrupt:
        cause = INTERRUPTION
        # If the pause cannot be written, the runs count as stopped once this process is gone.
        with suppress(DatabaseError):
            # A batch in stages may have added runs meanwhile.
            for run in runs.active():
                control.pause(run, INTERRUPTION)
        return False
    finally:
        wind_down(worker, cause)
    return True


def wind_down(worker: ThreadWorker, cause: str) -> None:
    """Calls in flight are paid for, so give them time to be stored."""
    worker.stop_claiming()
    with suppress(KeyboardInterrupt):
        if worker.is_waiting_for_database:
            if not worker.wait_until_idle(UNATTENDED_GRACE_SECONDS):
                say("Replies that could not be stored are dropped; resuming buys them again.")
        elif not worker.wait_until_idle(1):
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


def _follow(runs: RunQuerySet, worker: ThreadWorker) -> None:
    is_active = True
    in_stages = runs.filter(kind__in=KINDS_OF_A_SEARCH).exists()
    with progress_display(in_stages=in_stages) as show, _interrupts_deferred() as interrupted:
        while is_active:
            if interrupted.is_set():
                raise KeyboardInterrupt
            is_idle = worker.wait_until_idle(SECONDS_BETWEEN_LOOKS)
            leading = runs.active().leading()
            is_active = leading is not None
            now = progress(runs)
            show(now.done, now.total, now.spent, Delays().cause_of(leading) if leading else "")
            if is_idle and is_active:
                time.sleep(SECONDS_BETWEEN_LOOKS)


@contextmanager
def _interrupts_deferred() -> Iterator[threading.Event]:
    """Note Ctrl-C instead of raising it, so that it does not land in the middle of a query."""
    interrupted = threading.Event()
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(each, lambda *_: interrupted.set()) for each in signals]
    try:
        yield interrupted
    finally:
        for each, handler in zip(signals, before, strict=True):
            signal.signal(each, handler)
