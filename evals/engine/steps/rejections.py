"""A model that turns down a run's first calls in one and the same way would turn down the rest.

The run then stops, so that no more answers are bought for a judge that cannot score them.
"""

from django.db.models import Q

from evals import documents
from evals.engine.runs import control
from evals.engine.steps.leases import release, still_held
from evals.engine.storage.transactions import engine_transaction, lock
from evals.models import Run, Step
from evals.models.runs import RunQuerySet
from evals.plans.results import StepKind
from evals.providers.registry import display_name
from judges.values import storable

# If fewer tasks are turned down, the fault may lie in those tasks.
FEWEST_REJECTED_TASKS = 3


@engine_transaction
def fail_run_if_systematic(step: Step, reason: str, error: str) -> bool:
    """Note why the step was turned down, and say whether its run has been stopped for that."""
    rejection = documents.stable_hash(reason)
    if not still_held(step).update(rejection=rejection):
        return False
    # Of two steps that are turned down together, the later one then sees the other.
    lock(step.run.job_row())
    peers = step.run.steps.filter(kind=step.kind, side=step.side)
    tasks = peers.filter(rejection=rejection).values("pair__task_index").distinct()
    if tasks.count() < FEWEST_REJECTED_TASKS or _got_through(step, step.run.all_runs()):
        return False
    # A refusal comes faster than a reply, so an earlier call may yet succeed.
    if peers.filter(state=Step.State.LEASED, rejection="", pk__lt=step.pk).exists():
        return False
    release(still_held(step))
    for run in _runs_to_stop(step):
        control.fail(run, _cause(step, error))
    return True


def _got_through(step: Step, runs: RunQuerySet) -> bool:
    """A reused reply does not count, as it says nothing of what the model accepts today."""
    done = Step.objects.filter(
        run__in=runs, kind=step.kind, model=step.model, state=Step.State.DONE
    )
    of_its_side = Q(side=step.side) if step.kind == StepKind.ANSWER else Q()
    return done.filter(of_its_side, calls__paid_by__in=runs).exists()


def _runs_to_stop(step: Step) -> list[Run]:
    """The rest of a batch would buy answers for the same judge."""
    batch = step.run.with_its_batch()
    if step.kind == StepKind.JUDGEMENT and not _got_through(step, batch):
        return list(batch.active().filter(judge=step.model).order_by("pk"))
    return [step.run]


def _cause(step: Step, error: str) -> str:
    role = "judge" if step.kind == StepKind.JUDGEMENT else "model"
    return storable(
        f"The first calls to the {role}, {display_name(step.model)}, all failed in the same way: "
        f"{error.rstrip('.')}. A new run with other choices reuses the stored answers."
    )
