"""A run that is not moving is given its reason here, for everything that shows progress."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.functional import cached_property

from evals.engine.outages import gives_up_at
from evals.engine.owners import this_process
from evals.engine.transactions import engine_transaction
from evals.models import Job, Outage, Run, Step, WorkerProcess
from evals.providers.registry import display_name
from evals.runners.clients.installation import install_command
from evals.runners.clients.setup import label_of

SECONDS_BETWEEN_HEARTBEATS = 3
# A worker that has missed this many seconds of heartbeats is taken to be gone.
SILENCE = timedelta(seconds=12)
WORKERS_REMEMBERED_FOR = timedelta(days=1)


@engine_transaction
def record_heartbeat(
    name: str,
    steps_in_flight: int,
    clients: Mapping[str, str] | None = None,
    *,
    has_looked_for_work: bool,
) -> None:
    fields = {"seen_at": Now(), "steps_in_flight": steps_in_flight, "clients": clients or {}}
    if has_looked_for_work or steps_in_flight:
        fields["looked_for_work_at"] = Now()
    if not WorkerProcess.objects.filter(pk=name).update(**fields):
        WorkerProcess.objects.filter(seen_at__lt=Now() - WORKERS_REMEMBERED_FOR).delete()
        WorkerProcess.objects.create(name=name, **fields | {"looked_for_work_at": Now()})


def is_recent(field: str) -> Q:
    return Q(**{f"{field}__gt": Now() - SILENCE})


def clients_of_workers() -> dict[str, str]:
    """Give the newest version of each real client that a living worker has."""
    return dict(sorted(_workers_clients(), key=lambda each: _numbers_in(each[1])))


def _workers_clients() -> set[tuple[str, str]]:
    alive = WorkerProcess.objects.filter(is_recent("seen_at"))
    return {each for clients in alive.values_list("clients", flat=True) for each in clients.items()}


def _numbers_in(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


class Delays:
    """This reads the outages and the workers once, however many runs it is asked about."""

    def cause_of_job(self, job: Job) -> str:
        run = job.leading_run()
        return self.cause_of(run) if run else ""

    def cause_of(self, run: Run) -> str:
        """Say why the run has stopped or is held up, or nothing if it is moving or done."""
        if not run.is_active:
            return run.cause
        missing = self._missing_worker(run) or self._missing_client(run)
        return missing or self._outage(run) or _slowdown(run)

    def _missing_client(self, run: Run) -> str:
        """The plan is read only for a run that waits, as most never need a client."""
        if run.pk not in self._waiting_for_a_client or not (client := run.plan.client):
            return ""
        return (
            f"No worker can run {client}. The run goes on while real clients are allowed under "
            f"Rules, and a worker has had: {install_command(client.client, client.version)}"
        )

    @cached_property
    def _waiting_for_a_client(self) -> set[str]:
        if not self._workers["alive"]:
            return set()
        runnable = ["", *(label_of(*each) for each in _workers_clients())]
        ready = Step.objects.filter(state=Step.State.READY, run__owner=Run.SERVER)
        return set(ready.exclude(client__in=runnable).values_list("run", flat=True))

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
            f"Waiting for the provider. Every call to {display_name(outage.model)} has failed "
            f"since {_moment(outage.since)}, and it is tried until {_moment(gives_up_at(outage))}. "
            f"{outage.error}"
        )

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
