"""The door that every model call passes: it retries the call, meters it and stores it."""

import hashlib
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import TypeVar

from pydantic import JsonValue

from evals.engine import budget, calls, sql
from evals.engine.leases import is_still_wanted
from evals.engine.transactions import engine_transaction
from evals.models import Call, Policy, Step
from evals.plans.plan import Side
from evals.providers.messages import Reply, Request, Usage
from evals.providers.pacing import pace_of
from evals.providers.registry import provider_of, send
from evals.providers.retry import with_retries
from judges.questions import UnusableReplyError

Reading = TypeVar("Reading")

TRIES_FOR_A_USABLE_REPLY = 3
SECONDS_BETWEEN_LOOKS = 0.5

logger = logging.getLogger(__name__)


class StoppedError(Exception):
    """The step is no longer this worker's to spend on."""


class Door:
    def __init__(self, step: Step, unseen: str = "") -> None:
        """`unseen` is whatever determines the step's calls and is not in their requests."""
        self.step = step
        self._unseen = unseen
        self._latest: Call | None = None
        self._reserved = Decimal(0)

    def ask(self, request: Request) -> Reply:
        return self.ask_and_read(request, lambda reply: reply)

    def ask_and_read(self, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        """`read` raises UnusableReplyError to have the question asked again."""
        key = self._key(request)
        found = self._find_or_reserve(key, request)
        if isinstance(found, Call):
            self._latest = found
            return read(Reply.model_validate(found.reply))
        for _ in range(TRIES_FOR_A_USABLE_REPLY - 1):
            with suppress(UnusableReplyError):
                return self._buy(key, request, read, found)
            found = None
        return self._buy(key, request, read, None)

    @property
    def observations(self) -> JsonValue:
        """What was kept with the latest call, if that was a stored one."""
        return self._latest.observations if self._latest else None

    @engine_transaction
    def keep(self, observations: JsonValue) -> None:
        """Keep tool results with the latest call, so that a replay asks the same next question."""
        assert self._latest is not None
        call = Call.objects.filter(pk=self._latest.pk)
        if call.values_list("observations", flat=True).first() not in (None, observations):
            # Another run shares the call and was first. The step starts over, and replays those.
            raise StoppedError
        self._latest.observations = observations
        call.update(observations=observations)

    @property
    def _sample(self) -> str:
        """Equal requests in one run are separate draws, so that no answer counts twice."""
        step, plan = self.step, self.step.run.plan
        task = plan.tasks[step.pair.task_index]
        is_second_twin = step.side == Side.CANDIDATE and plan.arms_are_alike_on(task)
        side = step.side if is_second_twin or step.kind == Step.Kind.JUDGEMENT else ""
        return Call.sample_of(step.pair.round, side, task.id)

    def _key(self, request: Request) -> str:
        # Another address may serve another model under the same name.
        parts = (provider_of(request.model).address(), self._unseen, request.model_dump_json())
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()

    @engine_transaction
    def _find_or_reserve(self, key: str, request: Request) -> Call | Policy | None:
        return calls.find(self.step, key, self._sample) or self._reserve(request)

    def _buy(
        self, key: str, request: Request, read: Callable[[Reply], Reading], policy: Policy | None
    ) -> Reading:
        """`policy` is None unless the call's cost has been reserved under it."""
        policy = policy or self._wait_for_budget(request)
        pace = pace_of(request.model, provider_of(request.model).address())
        reply, seconds = with_retries(lambda: _timed(request), sleep=self._sleep, pace=pace)
        usage = reply.usage or Usage()
        self._latest = call = Call(
            key=key,
            sample=self._sample,
            paid_by_id=self.step.run_id,
            model=request.model,
            request=request.model_dump(mode="json"),
            reply=reply.model_dump(mode="json"),
            usable=False,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=policy.cost(request.model, reply.usage),
            seconds=seconds,
        )
        try:
            if reply.stop == "broken":
                raise UnusableReplyError("the provider marked it as faulty")
            reading = read(reply)
            call.usable = True
            return reading
        finally:
            self._store(call)

    @engine_transaction
    def _store(self, call: Call) -> None:
        if not calls.is_stored(call):
            budget.book(self.step.run, call, self._reserved)
            calls.store(self.step, call)

    def _wait_for_budget(self, request: Request) -> Policy:
        while (policy := self._reserve(request)) is None:
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return policy

    @engine_transaction
    def _reserve(self, request: Request) -> Policy | None:
        self._check_still_wanted()
        policy = sql.policy()
        reserved = budget.reserve(policy, self.step, request)
        self._reserved = reserved or Decimal(0)
        return None if reserved is None else policy

    def _sleep(self, seconds: float) -> None:
        if seconds:
            logger.info("%s: trying again in %.1f s", self.step, seconds)
        end = time.monotonic() + seconds
        while True:
            time.sleep(max(0, min(end - time.monotonic(), SECONDS_BETWEEN_LOOKS)))
            self._check_still_wanted()
            if time.monotonic() >= end:
                return

    @engine_transaction
    def _check_still_wanted(self) -> None:
        if not is_still_wanted(self.step):
            raise StoppedError


def _timed(request: Request) -> tuple[Reply, float]:
    start = time.monotonic()
    return send(request), time.monotonic() - start
