"""Says why a run is not moving, for everything that shows progress."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.functional import cached_property

from evals.clients.installation import install_command
from evals.engine.calls.budget import LimitCode, Room, budgets, restated
from evals.engine.calls.outages import gives_up_at
from evals.engine.runs.owners import this_process
from evals.engine.steps.abilities import Abilities, of_living_workers
from evals.engine.storage.transactions import engine_transaction
from evals.models import Job, Outage, Policy, Run, Step, WorkerProcess
from evals.models.delays import SILENCE
from evals.providers.registry import display_name

SECONDS_BETWEEN_HEARTBEATS = 3
WORKERS_REMEMBERED_FOR = timedelta(days=1)


@engine_transaction
def record_heartbeat(
    name: str,
    steps_in_flight: int,
    abilities: Abilities | None = None,
    *,
    has_looked_for_work: bool,
) -> None:
    fields = {
        "seen_at": Now(),
        "steps_in_flight": steps_in_flight,
        "abilities": (abilities or Abilities()).model_dump(),
    }
    if has_looked_for_work or steps_in_flight:
        fields["looked_for_work_at"] = Now()
    if not WorkerProcess.objects.filter(pk=name).update(**fields):
        WorkerProcess.objects.filter(seen_at__lt=Now() - WORKERS_REMEMBERED_FOR).delete()
        WorkerProcess.objects.create(name=name, **fields | {"looked_for_work_at": Now()})


def is_recent(field: str) -> Q:
    return Q(**{f"{field}__gt": Now() - SILENCE})


class Delays:
    """This reads the outages, budgets and workers once, however many runs it is asked about."""

    def cause_of_job(self, job: Job) -> str:
        run = job.leading_run()
        return self.cause_of(run) if run else ""

    def cause_of(self, run: Run) -> str:
        """Say why the run has stopped or is held up, or nothing if it is moving or done."""
        if run.status == Run.Status.PAUSED:
            return restated(run, self._rooms)
        if not run.is_active:
            return run.cause
        missing = self._missing_worker(run) or self._unmet_need(run)
        return missing or self._outage(run) or _slowdown(run)

    def _unmet_need(self, run: Run) -> str:
        """The plan is read only for a run that waits, as most need nothing special."""
        if run.pk not in self._waiting_for_a_need:
            return ""
        needs = (
            ["containers, which take Docker or Podman"] if run.plan.requirements.containers else []
        )
        if client := run.plan.client:
            needs.append(f"{client} ({install_command(client.client, client.version)})")
        return f"No worker can run {' with '.join(needs)}. The rules must allow it too."

    @cached_property
    def _waiting_for_a_need(self) -> set[str]:
        if not self._workers["alive"]:
            return set()
        met = {each for worker in of_living_workers() for each in worker.needs_met}
        ready = Step.objects.filter(state=Step.State.READY, run__owner=Run.SERVER)
        return set(ready.exclude(needs__in=met).values_list("run", flat=True))

    def _missing_worker(self, run: Run) -> str:
        if run.owner != Run.SERVER:
            has_gone = run.owner != this_process() and _is_past(run.owned_until)
            return "The command that runs it has stopped answering." if has_gone else ""
        if self._workers["last_seen"]:
            return self.worker_problem
        # The first worker may be starting just now.
        has_waited = timezone.now() - run.created_at > SILENCE
        return _no_worker_since(run.created_at) if has_waited else ""

    @property
    def worker_problem(self) -> str:
        """Say what is wrong with the server's workers, if any has ever answered."""
        workers = self._workers
        if workers["looking"] or not workers["last_seen"]:
            return ""
        if not workers["alive"]:
            return _no_worker_since(workers["last_seen"])
        return (
            f"No worker has answered since {_moment(workers['last_looked'])}, though one is alive. "
            "Check the broker and the beat."
        )

    def _outage(self, run: Run) -> str:
        if (outage := self._outages.get(run.job_id)) is None:
            return ""
        return (
            f"Waiting for the provider. Every call to {display_name(outage.what_is_down)} has "
            f"failed since {_moment(outage.since)}, and it is tried until "
            f"{_moment(gives_up_at(outage))}. {outage.error}"
        )

    @cached_property
    def _rooms(self) -> dict[LimitCode, Room]:
        return {each.code: each.room() for each in budgets(Policy.current(), from_ci=False)}

    @cached_property
    def _outages(self) -> dict[str, Outage]:
        return {each.job_id: each for each in Outage.objects.filter(is_given_up=False)}

    @cached_property
    def _workers(self) -> dict[str, Any]:
        return WorkerProcess.objects.aggregate(
            last_seen=Max("seen_at"),
            last_looked=Max("looked_for_work_at"),
            alive=Count("pk", filter=is_recent("seen_at")),
            looking=Count("pk", filter=is_recent("looked_for_work_at")),
        )


def _slowdown(run: Run) -> str:
    return "" if _is_past(run.slowed_until) else run.slowed_by


def _is_past(moment: datetime | None) -> bool:
    return moment is not None and moment < timezone.now()


def _no_worker_since(moment: datetime) -> str:
    return f"No worker has answered since {_moment(moment)}. The run goes on when one is started."


def _moment(moment: datetime) -> str:
    is_today = moment.date() == timezone.now().date()
    return f"{moment:%H:%M:%S} UTC" if is_today else f"{moment:%Y-%m-%d %H:%M} UTC"
