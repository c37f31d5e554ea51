"""Every model call passes through here, to be reused or else reserved, retried and stored."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from pydantic_core import to_json

from evals import documents
from evals.documents import Stored
from evals.engine import budget
from evals.engine.budget import Reservation
from evals.engine.leases import still_held
from evals.engine.transactions import engine_transaction, locked
from evals.models import Call, Run, Step
from evals.plans.results import StepKind
from evals.providers.messages import Reply, Request, Usage
from evals.providers.pacing import pace_of
from evals.providers.registry import provider_of, send
from evals.providers.retry import with_retries
from evals.runners.interface import Reading
from judges.pairs import Side
from judges.questions import UnusableReplyError
from judges.values import Value

REUSED_FOR = timedelta(days=7)
TRIES_FOR_A_USABLE_REPLY = 3
SECONDS_BETWEEN_LOOKS = 0.5

logger = logging.getLogger(__name__)

StepCall = Step.calls.through


class StoppedError(Exception):
    """The step is no longer this worker's to spend on."""


def call_key(request: Request, extra_key: str = "") -> str:
    """Hash a request. The address counts, as another may serve another model under one name."""
    address = provider_of(request.model).address()
    parts = (address, extra_key, to_json(documents.hashed_form(request)).decode())
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


class StepCaller:
    """This makes the calls of one step, one after another. It is the engine's ModelCaller."""

    def __init__(self, step: Step, extra_key: str = "") -> None:
        self._step = step
        self._extra_key = extra_key
        self._latest: Call | None = None

    def with_extra_key(self, extra_key: str) -> "StepCaller":
        return StepCaller(self._step, extra_key)

    def ask(self, request: Request) -> Reply:
        return self.ask_and_read(request, lambda reply: reply)

    def ask_and_read(self, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        key = call_key(request, self._extra_key)
        if stored := self._find_stored(key):
            return read(stored)
        for _ in range(TRIES_FOR_A_USABLE_REPLY - 1):
            with suppress(UnusableReplyError):
                return self._buy(key, request, read)
        return self._buy(key, request, read)

    def saved_tool_results(self, shape: type[Stored]) -> Stored | None:
        if self._latest is None or self._latest.observations is None:
            return None
        return documents.load_if_readable(shape, self._latest.observations)

    @engine_transaction
    def save_tool_results(self, results: Value) -> None:
        assert self._latest is not None
        call = Call.objects.filter(pk=self._latest.pk)
        document = documents.dump(results)
        saved = locked(call).values_list("observations", flat=True).first()
        if saved not in (self._latest.observations, document):
            # Another run shares the call and was first. The step starts over, and replays those.
            raise StoppedError
        call.update(observations=document)

    @property
    def _sample(self) -> str:
        """Equal requests in one run are separate draws, so that no answer counts twice."""
        step, plan = self._step, self._step.run.plan
        task = plan.tasks[step.pair.task_index]
        is_second_twin = step.side == Side.CANDIDATE and plan.arms_are_alike_on(task)
        side = step.side if is_second_twin or step.kind == StepKind.JUDGEMENT else ""
        return Call.sample_of(step.pair.round, side, task.id)

    @engine_transaction
    def _find_stored(self, key: str) -> Reply | None:
        for call in _stored_calls(self._step, key, self._sample):
            if reply := documents.load_if_readable(Reply, call.reply):
                StepCall.objects.bulk_create(
                    [StepCall(step_id=self._step.pk, call_id=call.pk)], ignore_conflicts=True
                )
                self._latest = call
                return reply
        return None

    def _buy(self, key: str, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        while (reservation := self._reserve(request)) is None:
            time.sleep(SECONDS_BETWEEN_LOOKS)
        pace = pace_of(request.model, provider_of(request.model).address())
        reply, seconds = with_retries(lambda: _timed(request), sleep=self._sleep, pace=pace)
        usage = reply.usage or Usage()
        self._latest = call = Call(
            key=key,
            sample=self._sample,
            paid_by_id=self._step.run_id,
            model=request.model,
            request=documents.dump(request),
            reply=documents.dump(reply),
            usable=False,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=reservation.policy.cost(request.model, reply.usage),
            seconds=seconds,
        )
        try:
            if reply.stop == "broken":
                raise UnusableReplyError("the provider marked it as faulty")
            reading = read(reply)
            call.usable = True
            return reading
        finally:
            self._store(call, reservation)

    @engine_transaction
    def _reserve(self, request: Request) -> Reservation | None:
        self._check_still_wanted()
        return budget.reserve(self._step, request)

    @engine_transaction
    def _store(self, call: Call, reservation: Reservation) -> None:
        # The transaction is repeated after an outage, even one that struck just after its commit.
        if Call.objects.filter(pk=call.pk).exists():
            return
        # The step is gone if its skill was deleted meanwhile.
        if Step.objects.filter(pk=self._step.pk).exists():
            call.save(force_insert=True)
            StepCall.objects.create(step_id=self._step.pk, call_id=call.pk)
        budget.book(self._step, call, reservation)

    def _sleep(self, seconds: float) -> None:
        if seconds:
            logger.info("%s: trying again in %.1f s", self._step, seconds)
        end = time.monotonic() + seconds
        while True:
            time.sleep(max(0, min(end - time.monotonic(), SECONDS_BETWEEN_LOOKS)))
            self._check_still_wanted()
            if time.monotonic() >= end:
                return

    @engine_transaction
    def _check_still_wanted(self) -> None:
        if not still_held(self._step).filter(run__status__in=Run.ACTIVE).exists():
            raise StoppedError


def _stored_calls(step: Step, key: str, sample: str) -> list[Call]:
    """Give the stored calls that could stand in for a new one, the best first.

    The best is the step's own, from before it was interrupted. Next is one that this attempt on
    these inputs has used, so that a repeated run gives the same verdict whatever was sampled since.
    """
    calls = Call.objects.filter(key=key, sample=sample, usable=True)
    if not calls.exists():
        return []
    run, uses = step.run, StepCall.objects.filter(call=OuterRef("pk"))
    calls = calls.defer("request").annotate(
        is_own=Exists(uses.filter(step=step.pk)),
        is_familiar=Exists(
            uses.filter(step__run__input_hash=run.input_hash, step__run__attempt=run.attempt)
        ),
    )
    may_serve = Q(is_own=True)
    if not run.plan.options.fresh:
        may_serve |= Q(created_at__gt=timezone.now() - REUSED_FOR)
    return list(calls.filter(may_serve).order_by("-is_own", "-is_familiar", "-created_at"))


def _timed(request: Request) -> tuple[Reply, float]:
    start = time.monotonic()
    return send(request), time.monotonic() - start
