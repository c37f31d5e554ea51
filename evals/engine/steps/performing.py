"""A leased step is performed, its result is stored, and its pair and its run move on."""

import logging
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.db.models import F
from django.utils import timezone

from evals import documents
from evals.commits.git import GitError
from evals.engine.calls import outages
from evals.engine.calls.budget import OverBudgetError
from evals.engine.calls.model_calls import TRIES_FOR_A_USABLE_REPLY, StepCaller, StoppedError
from evals.engine.runs import control
from evals.engine.runs.endings import cause_of, conclude_if_complete
from evals.engine.steps import rejections
from evals.engine.steps.claims import Claim
from evals.engine.steps.leases import release, still_held
from evals.engine.storage.packs import restore
from evals.engine.storage.records import StoredPair, StoredStep
from evals.engine.storage.transactions import engine_transaction
from evals.evidence.answer import Answered, EndlessError, NeverBeganError, UncheckedError
from evals.formats.skills.skill import Skill
from evals.models import Pair, Run, SkillVersion, Step, StoredFile
from evals.models.texts import Packer, keep_evidence
from evals.plans.plan import Plan, StepContext
from evals.plans.results import FailureCode, StepKind
from evals.providers.errors import (
    FatalError,
    OutageError,
    ProviderError,
    RejectedError,
    TransientError,
)
from evals.workspace.container.images import SECONDS_TO_BUILD
from judges.pairs import Side
from judges.questions import CutOffError, UnusableReplyError
from judges.values import Value, storable

_ROOM_FOR_A_REPLY = {
    StepKind.ANSWER: "Raise --max-tokens, or lower --effort.",
    StepKind.JUDGEMENT: "Raise --judge-max-tokens, or lower --judge-effort.",
}

logger = logging.getLogger(__name__)


def perform(claim: Claim) -> None:
    """Do the step, and decide what each kind of failure means for its run."""
    step = claim.step
    try:
        _prepare(step)
        finish_step(step, step.run.plan.perform(_context(claim)))
        if claim.probe:
            outages.pass_on(claim.probe)
    except OutageError as error:
        if not outages.postpone(step, error, claim.probe):
            # A step fails like this if its model came back, and its own request failed again.
            is_its_own = settings.OUTAGE_SECONDS and not error.rate_limited
            fail_step(step, FailureCode.OTHER if is_its_own else FailureCode.OUTAGE, str(error))
    except StoppedError:
        release(still_held(step))
    except OverBudgetError as error:
        _stop_run(step, partial(control.pause, shortfall=error.shortfall), str(error))
    except FatalError as error:
        _stop_run(step, control.fail, str(error))
    except UncheckedError as error:
        code = FailureCode.ENDLESS if isinstance(error, EndlessError) else FailureCode.UNCHECKED
        fail_step(step, code, str(error), Answered(answer=error.answer))
    except NeverBeganError as error:
        fail_step(step, FailureCode.NEVER_BEGAN, str(error))
    except RejectedError as error:
        _reject(step, FailureCode.REJECTED, f"{error.status} {error.reason}", str(error))
    except CutOffError as error:
        fix = _ROOM_FOR_A_REPLY[StepKind(step.kind)]
        _reject(step, FailureCode.UNUSABLE_REPLY, "cut-off", f"{error}. {fix}")
    except ProviderError as error:
        is_limited = isinstance(error, TransientError) and error.rate_limited
        is_an_outage = is_limited or claim.lost_reason
        fail_step(step, FailureCode.OUTAGE if is_an_outage else FailureCode.OTHER, str(error))
    except UnusableReplyError as error:
        problem = f"no usable reply in {TRIES_FOR_A_USABLE_REPLY} tries ({error})"
        fail_step(step, FailureCode.UNUSABLE_REPLY, problem)
    except (OperationalError, InterfaceError):
        # The worker is shutting down, and has stopped waiting for the database.
        return
    except Exception as error:
        # Left to its lease, a step that hits a bug would be tried, and paid for, without end.
        _stop_run(step, control.fail, cause_of(error, step.run_id))


def finish_step(step: Step, result: Value) -> None:
    logger.info("%s: done", step)
    _close(step, Step.State.DONE, result=documents.dump(result))


def fail_step(step: Step, code: FailureCode, error: str, kept: Value | None = None) -> None:
    logger.info("%s: %s", step, error)
    result = kept and documents.dump(kept)
    _close(step, Step.State.FAILED, result, error=storable(error), failure=code)


def _reject(step: Step, code: FailureCode, reason: str, error: str) -> None:
    if not rejections.fail_run_if_systematic(step, reason, error):
        fail_step(step, code, error)


def prepare_machine(plan: Plan, say: Callable[[str], None]) -> None:
    try:
        restore(plan.requirements.commits)
    except (GitError, OSError) as error:
        raise FatalError(f"The uploaded commits cannot be unpacked: {error}.") from error
    plan.prepare(read_files, say)


def _prepare(step: Step) -> None:
    """Whoever follows the run is shown how far its images and set-ups have got."""
    told = []

    def tell(progress: str) -> None:
        told.append(progress)
        logger.info("%s: %s", step, progress)
        until = timezone.now() + timedelta(seconds=SECONDS_TO_BUILD)
        _show(step, slowed_by=storable(progress), slowed_until=until)

    try:
        if step.kind == StepKind.ANSWER:
            prepare_machine(step.run.plan, tell)
    finally:
        if told:
            _show(step, slowed_by="", slowed_until=None)


@engine_transaction
def _show(step: Step, **delay: object) -> None:
    step.run.all_runs().update(**delay)


def _context(claim: Claim) -> StepContext:
    step = claim.step
    return StepContext(
        kind=StepKind(step.kind),
        side=Side(step.side),
        task_index=step.pair.task_index,
        pair=StoredPair(step.pair_id),
        caller=StepCaller(claim),
        read_files=read_files,
        read_skill=lambda: _read_skill(step),
    )


@engine_transaction
def read_files(manifest: Mapping[str, str]) -> dict[str, bytes]:
    try:
        return StoredFile.read(manifest)
    except KeyError as error:
        raise FatalError("A skill that this run uses has been deleted.") from error


@engine_transaction
def _read_skill(step: Step) -> Skill:
    return SkillVersion.objects.get(runs=step.run_id).read()


@engine_transaction
def _close(step: Step, state: Step.State, result: object, **failure: str) -> None:
    packer = Packer()
    packed = packer.pack(result)
    closed = {"state": state, **failure} | ({"result": packed} if result else {})
    if not still_held(step).update(lease=None, leased_until=None, **closed):
        return
    packer.save()
    keep_evidence(step.run_id, packed)
    # This takes the run's row, so of two steps that close together the later one sees the other.
    _count_closed(step, 1)
    if _advance_pair(step):
        conclude_if_complete(step.run_id)


def _count_closed(step: Step, count: int) -> None:
    step.run.all_runs().update(steps_closed=F("steps_closed") + count)


def _advance_pair(closed: Step) -> bool:
    """Ready the steps that waited for this one, and say whether the pair has ended."""
    pair = StoredPair(closed.pair_id)
    states = {step.state for step in pair.steps}
    if states & {Step.State.READY, Step.State.LEASED}:
        return False
    reasons = sorted({_reason(step) for step in pair.steps if step.state == Step.State.FAILED})
    if Step.State.WAITING in states:
        waiting = Step.objects.filter(pair=closed.pair_id, state=Step.State.WAITING)
        kinds = {step.kind for step in pair.steps if step.state == Step.State.WAITING}
        if StepKind.ANSWER in kinds:
            waiting.filter(kind=StepKind.ANSWER).update(state=Step.State.READY)
            return False
        if not reasons:
            needless = closed.run.plan.needless_judgements(pair)
            needed = waiting.exclude(side__in=needless) if needless else waiting
            if needed.update(state=Step.State.READY):
                return False
        _count_closed(closed, waiting.update(state=Step.State.SKIPPED))
    row = Pair.objects.filter(pk=closed.pair_id)
    if reasons:
        row.update(unscored_reason=" ".join(reasons))
    elif outcome := closed.run.plan.outcome(closed.pair.task_index, pair):
        row.update(outcome=documents.dump(outcome))
    return True


def _reason(step: StoredStep) -> str:
    who = "The judge" if step.kind == StepKind.JUDGEMENT else f"The {step.side}'s answer"
    what = "could not be checked" if step.result else "failed"
    return f"{who} {what}: {step.error.rstrip('.')}."


@engine_transaction
def _stop_run(step: Step, stop: Callable[[Run, str], None], cause: str) -> None:
    if release(still_held(step)):
        stop(step.run, cause)
