"""A step finds a call that was bought already, or that another step is buying right now."""

import hashlib
import logging
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from evals import documents
from evals.documents import Stored, UnreadableDocumentError
from evals.engine.steps.leases import still_held
from evals.models import Call, Step
from evals.models.texts import keep_evidence, unpack
from evals.plans.plan import SIMULATING
from evals.providers.messages import Reply, Request
from evals.providers.registry import provider_of
from judges.pairs import Side
from judges.values import Value

REUSED_FOR = timedelta(days=7)

StepCall = Step.calls.through
_USABLE = Call.objects.filter(usable=True)
_USABLE_IDS = _USABLE.values_list("pk")

logger = logging.getLogger(__name__)


class Reused(NamedTuple):
    call: Call
    reply: Reply


class WholeAnswer(Value):
    """This is stored with the last call of an answer that is reused whole."""

    document: dict[str, Any]
    call_ids: tuple[UUID, ...]


def call_key(request: Request, extra_key: str = "") -> str:
    return key_of(request.model, extra_key, request.model_dump_json())


def key_of(model: str, *parts: str) -> str:
    """The address counts, as another may serve another model under one name."""
    return hashlib.sha256("\n".join([provider_of(model).address(), *parts]).encode()).hexdigest()


def find(step: Step, key: str, sample: str) -> Reused | None:
    for call in _stored_calls(step, Q(key=key, sample=sample)):
        if reply := load_evidence(Reply, call.reply):
            return Reused(call, reply)
    return None


def find_the_baselines(step: Step, key: str) -> Reused | None:
    """Give the call with this key among those of the pair's baseline."""
    baselines = Q(steps__pair=step.pair_id, steps__kind=step.kind, steps__side=Side.BASELINE)
    call = Call.objects.filter(baselines, key=key, usable=True).order_by("-created_at").first()
    reply = call and load_evidence(Reply, call.reply)
    return Reused(call, reply) if call and reply else None


def take_whole_answer(
    step: Step, key: str, sample: str, shape: type[Stored], is_usable: Callable[[Stored], bool]
) -> Stored | None:
    """Give a finished answer, and count all its calls as the step's."""
    # The first condition lets the database use the index, which holds only such calls.
    for last in _stored_calls(step, Q(answer_key__gt="", answer_key=key, sample=sample)):
        whole = load_evidence(WholeAnswer, last.observations)
        answer = documents.load_if_readable(shape, whole.document) if whole else None
        if whole and answer and is_usable(answer):
            for call in Call.objects.filter(pk__in=whole.call_ids):
                link(step, call)
            return answer
    return None


def link(step: Step, call: Call) -> None:
    """Count the call as one of the step's, and keep its texts for the step's run."""
    StepCall.objects.bulk_create(
        [StepCall(step_id=step.pk, call_id=call.pk)], ignore_conflicts=True
    )
    keep_evidence(step.run_id, [call.request, call.reply, call.observations])


def take_charge(step: Step, key: str, sample: str) -> bool:
    """Mark the call as this step's to make, unless another step that holds a lease has done so.

    The mark goes when the step makes its next call, closes or loses its lease.
    """
    if step.run.plan.options.fresh:
        return True
    return _mark(step, call_in_flight=documents.stable_hash([key, sample]))


def take_charge_for_the_pair(step: Step, key: str, sample: str) -> bool:
    """Even in a run that reuses nothing, the other arm waits for such a call."""
    only_for = step.pair_id if step.run.plan.options.fresh else None
    return _mark(step, shared_call_in_flight=documents.stable_hash([key, sample, only_for]))


def _mark(step: Step, **mark: str) -> bool:
    try:
        with transaction.atomic():
            still_held(step).update(**mark)
    except IntegrityError:
        return False
    return True


def load_evidence(shape: type[Stored], packed: object) -> Stored | None:
    """Read part of a stored call. One that is damaged is done again, so it stops no run."""
    try:
        return documents.load(shape, unpack(packed))
    except UnreadableDocumentError as error:
        logger.warning("%s It is passed over.", error)
        return None


def _stored_calls(step: Step, wanted: Q) -> list[Call]:
    """Give the stored calls that could stand in for a new one, the best first.

    The best is the step's own, from before it was interrupted, or a reply that the simulator gave
    its pair. Next is one that this attempt on
    these inputs has used, so that a repeated run gives the same verdict whatever was sampled since.
    """
    if not _USABLE_IDS.filter(wanted)[:1]:
        return []
    run, uses = step.run, StepCall.objects.filter(call=OuterRef("pk"))
    calls = _USABLE.filter(wanted).annotate(
        is_own=Exists(
            uses.filter(Q(step=step.pk) | Q(step__pair=step.pair_id, call__purpose=SIMULATING))
        ),
        is_familiar=Exists(
            uses.filter(step__run__input_hash=run.input_hash, step__run__attempt=run.attempt)
        ),
    )
    # A call that no step has was bought for rounds that were then cancelled.
    may_serve = Q(is_own=True) | Q(~Exists(uses), paid_by=run)
    if not run.plan.options.fresh:
        may_serve |= Q(created_at__gt=timezone.now() - REUSED_FOR)
        if run.plan.keeps_its_sample:
            may_serve |= Q(is_familiar=True)
    return list(calls.filter(may_serve).order_by("-is_own", "-is_familiar", "-created_at"))
