"""Every model call is reused, or else reserved, retried and stored."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from uuid import UUID

from evals import documents
from evals.documents import Stored
from evals.engine.calls import budget, outages, reuse
from evals.engine.calls.budget import Reservation
from evals.engine.calls.reuse import Reused, WholeAnswer
from evals.engine.steps.claims import Claim
from evals.engine.steps.leases import is_still_wanted, still_held
from evals.engine.storage.transactions import engine_transaction, locked
from evals.models import Call, Step
from evals.models.calls import LONGEST_MODEL_NAME
from evals.models.texts import Packer, keep_evidence, store_evidence
from evals.plans.plan import SIMULATING
from evals.plans.results import StepKind
from evals.providers.errors import OutageError, ProviderError, TransientError
from evals.providers.messages import Message, Relayed, Reply, Request, Usage
from evals.providers.pacing import pace_of
from evals.providers.registry import provider_of, relay, send
from evals.providers.retry import Backoff, with_retries
from evals.runners.caller import Reading
from judges.pairs import Side
from judges.questions import CutOffError, UnusableReplyError
from judges.tasks import Task
from judges.values import Value, printable

TRIES_FOR_A_USABLE_REPLY = 3
FIRST_SECONDS_BETWEEN_LOOKS = 0.1
SECONDS_BETWEEN_LOOKS = 0.5

logger = logging.getLogger(__name__)


class StoppedError(Exception):
    """The step is no longer this worker's to spend on."""


class _InFlightError(Exception):
    """Another step is making the same call."""


class AddedMessages(Value):
    """A call that goes on with a conversation stores these, and not the conversation again."""

    messages: tuple[Message, ...]


class StepCaller:
    """This makes the calls of one step, one after another. It is the engine's ModelCaller."""

    def __init__(self, claim: Claim, extra_key: str = "") -> None:
        self._claim = claim
        self._step = claim.step
        self._probe = claim.probe
        self._extra_key = extra_key
        # These are the latest call that was usable, and its request.
        self._earlier: tuple[Call, Request] | None = None
        # A step that is in charge of a whole answer has no equal call in flight to wait for.
        self._is_making_a_whole = False
        self._calls_of_the_whole: list[UUID] = []
        self._times_relayed = Counter[str]()
        # With this, it takes the replies that the pair's baseline got under that key.
        self._baselines_key: str | None = None
        self._follower: StepCaller | None = None

    def with_extra_key(self, extra_key: str) -> "StepCaller":
        return StepCaller(self._claim, extra_key)

    def following(self, extra_key: str, baselines_key: str) -> "StepCaller":
        # What it buys goes on from one baseline's replies, and is no fair draw beside another's.
        self._follower = StepCaller(self._claim, f"{extra_key} after {baselines_key}")
        self._follower._baselines_key = baselines_key
        return self._follower

    @property
    def has_only_followed(self) -> bool:
        return self._follower.has_only_followed if self._follower else self._is_following

    def for_the_simulator(self) -> "StepCaller":
        return _SimulatorCaller(self._claim, self._calls_of_the_whole)

    def ask(self, request: Request) -> Reply:
        return self.ask_and_read(request, lambda reply: reply)

    def ask_and_read(self, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        if followed := self._follow(request, partial(reuse.call_key, request)):
            return read(followed)
        key = reuse.call_key(request, self._extra_key)
        if self._is_making_a_whole:
            return self._as_part_of_the_whole(key, request, read)
        if reused := self._once_not_in_flight(partial(self._reuse_or_take_charge, key)):
            self._earlier = reused.call, request
            return read(reused.reply)
        return self._buy_until_usable(key, request, read)

    def whole_answer(
        self,
        model: str,
        shape: type[Stored],
        make: Callable[[], Stored],
        is_usable: Callable[[Stored], bool] = bool,
    ) -> Stored:
        key = reuse.key_of(model, self._extra_key)
        if found := self._once_not_in_flight(partial(self._take_whole, key, shape, is_usable)):
            return found
        self._is_making_a_whole = True
        made = make()
        self._save_whole_answer(key, made)
        return made

    def relay(self, relayed: Relayed) -> Reply:
        # Two subagents may send the same request, and each must get a draw of its own.
        self._times_relayed[relayed.fingerprint] += 1
        identity = f"{relayed.fingerprint}/{self._times_relayed[relayed.fingerprint]}"

        def key_under(extra_key: str) -> str:
            return reuse.key_of(relayed.record.model, extra_key, identity)

        followed = self._follow(relayed.record, key_under)
        return followed or self._as_part_of_the_whole(
            key_under(self._extra_key), relayed, lambda r: r
        )

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while True:
            time.sleep(max(0, min(end - time.monotonic(), SECONDS_BETWEEN_LOOKS)))
            self._check_still_wanted()
            if time.monotonic() >= end:
                return

    def saved_tool_results(self, shape: type[Stored]) -> Stored | None:
        call = self._latest_call
        # A whole answer has taken the place of its last call's results.
        if self._is_following or call.observations is None or call.answer_key:
            return None
        return engine_transaction(reuse.load_evidence)(shape, call.observations)

    @engine_transaction
    def save_tool_results(self, results: Value) -> None:
        if self._is_following:
            return
        self._check_still_held()
        row = Call.objects.filter(pk=self._latest_call.pk)
        saved = locked(row).values_list("observations", flat=True).first()
        packed = store_evidence(self._step.run_id, documents.dump(results))
        if saved not in (self._latest_call.observations, packed):
            # Another run shares the call and was first. The step starts over, and replays those.
            raise StoppedError
        row.update(observations=packed, answer_key="")

    @property
    def _is_following(self) -> bool:
        """The latest call is then the baseline's, and so is all that is stored with it."""
        return self._baselines_key is not None and self._earlier is not None

    def _follow(self, request: Request, key_under: Callable[[str], str]) -> Reply | None:
        """Once the arms have parted, no later reply is the baseline's."""
        if self._baselines_key is None:
            return None
        if (found := self._take_the_baselines(key_under(self._baselines_key))) is None:
            self._baselines_key = None
            return None
        self._earlier = found.call, request
        self._calls_of_the_whole.append(found.call.pk)
        return found.reply

    @engine_transaction
    def _take_the_baselines(self, key: str) -> Reused | None:
        if found := reuse.find_the_baselines(self._step, key):
            self._check_still_held()
            reuse.link(self._step, found.call)
        return found

    @property
    def _latest_call(self) -> Call:
        assert self._earlier is not None
        return self._earlier[0]

    @property
    def _task(self) -> Task:
        return self._step.run.plan.tasks[self._step.pair.task_index]

    @property
    def _sample(self) -> str:
        """Equal requests in one run are separate draws, so that no answer counts twice."""
        step, plan, task = self._step, self._step.run.plan, self._task
        is_second_twin = step.side == Side.CANDIDATE and plan.arms_are_alike_on(task)
        side = step.side if is_second_twin or step.kind == StepKind.JUDGEMENT else ""
        return Call.sample_of(step.pair.round, side, task.id)

    @property
    def _purpose(self) -> str:
        return self._step.run.plan.purpose(StepKind(self._step.kind), self._task)

    def _take_charge(self, key: str) -> bool:
        return reuse.take_charge(self._step, key, self._sample)

    def _once_not_in_flight(self, take: Callable[[], Reading | None]) -> Reading | None:
        """Give what can be reused, or None once it is this step's to buy."""
        seconds = FIRST_SECONDS_BETWEEN_LOOKS
        while True:
            with suppress(_InFlightError):
                return take()
            self.wait(seconds)
            seconds = min(2 * seconds, SECONDS_BETWEEN_LOOKS)

    @engine_transaction
    def _reuse_or_take_charge(self, key: str) -> Reused | None:
        step, sample = self._step, self._sample
        # The search comes second, so that it finds the call of a step that has just finished.
        is_in_charge = self._take_charge(key)
        found = reuse.find(step, key, sample)
        if not (found or is_in_charge):
            raise _InFlightError
        if found:
            self._check_still_held()
            reuse.link(step, found.call)
        return found

    def _as_part_of_the_whole(
        self, key: str, order: Request | Relayed, read: Callable[[Reply], Reading]
    ) -> Reading:
        if reused := self._reuse(key):
            self._earlier = reused.call, _record_of(order)
        reading = read(reused.reply) if reused else self._buy_until_usable(key, order, read)
        self._calls_of_the_whole.append(self._latest_call.pk)
        return reading

    @engine_transaction
    def _reuse(self, key: str) -> Reused | None:
        if found := reuse.find(self._step, key, self._sample):
            self._check_still_held()
            reuse.link(self._step, found.call)
        return found

    @engine_transaction
    def _take_whole(
        self, key: str, shape: type[Stored], is_usable: Callable[[Stored], bool]
    ) -> Stored | None:
        self._check_still_held()
        is_in_charge = self._take_charge(key)
        found = reuse.take_whole_answer(self._step, key, self._sample, shape, is_usable)
        if not (found or is_in_charge):
            raise _InFlightError
        return found

    @engine_transaction
    def _save_whole_answer(self, key: str, answer: Value) -> None:
        if self._is_following or not self._calls_of_the_whole:
            return
        self._check_still_held()
        whole = WholeAnswer(
            document=documents.dump(answer), call_ids=tuple(self._calls_of_the_whole)
        )
        packed = store_evidence(self._step.run_id, documents.dump(whole))
        Call.objects.filter(pk=self._latest_call.pk).update(answer_key=key, observations=packed)

    def _buy_until_usable(
        self, key: str, order: Request | Relayed, read: Callable[[Reply], Reading]
    ) -> Reading:
        for _ in range(TRIES_FOR_A_USABLE_REPLY - 1):
            try:
                return self._buy(key, order, read)
            except CutOffError:
                raise
            except UnusableReplyError:
                continue
        return self._buy(key, order, read)

    def _buy(self, key: str, order: Request | Relayed, read: Callable[[Reply], Reading]) -> Reading:
        request = _record_of(order)
        if self._claim.lost_reason:
            raise ProviderError(self._claim.lost_reason)
        reply, seconds, reservation = self._send(order, request.model)
        usage = reply.usage or Usage()
        call = Call(
            key=key,
            sample=self._sample,
            paid_by_id=self._step.run_id,
            model=request.model,
            served_model=printable(reply.model)[:LONGEST_MODEL_NAME],
            purpose=self._purpose,
            usable=False,
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cost=reservation.policy.cost(request.model, reply.usage),
            seconds=seconds,
        )
        call.follows, sent = self._as_follow_up(request)
        texts = Packer()
        call.request, call.reply = texts.pack([documents.dump(sent), documents.dump(reply)])
        try:
            if reply.stop == "broken":
                raise UnusableReplyError("the provider marked it as faulty")
            reading = read(reply)
            call.usable, self._earlier = True, (call, request)
            return reading
        finally:
            self._store(call, texts, reservation)

    def _send(self, order: Request | Relayed, model: str) -> tuple[Reply, float, Reservation]:
        reservation, is_used_up = self._wait_for_room(order), False

        def attempt() -> tuple[Reply, float]:
            nonlocal is_used_up
            try:
                return _timed(order)
            except TransientError as error:
                if is_used_up := error.may_be_billed:
                    engine_transaction(budget.book_unanswered)(self._step, order, reservation)
                raise

        def before_the_next(seconds: float) -> None:
            nonlocal reservation, is_used_up
            self.wait(seconds)
            if is_used_up:
                reservation, is_used_up = self._wait_for_room(order), False

        probe = self._probe if self._probe and self._probe.model == model else None
        try:
            reply, seconds = with_retries(
                attempt,
                sleep=before_the_next,
                pace=pace_of(model, provider_of(model).address()),
                on_backoff=partial(self._note_backoff, model),
                is_probe=probe is not None,
            )
        except OutageError as error:
            error.model = model
            raise
        if probe:
            outages.end(probe)
            self._probe = None
        return reply, seconds, reservation

    def _wait_for_room(self, order: Request | Relayed) -> Reservation:
        while (reservation := self._reserve(order)) is None:
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return reservation

    def _as_follow_up(self, request: Request) -> tuple[UUID | None, Value]:
        """Give the call that this request goes on from and what it adds, or else all of it."""
        if self._earlier:
            call, earlier = self._earlier
            known = len(earlier.messages)
            if request.model_copy(update={"messages": request.messages[:known]}) == earlier:
                return call.pk, AddedMessages(messages=request.messages[known:])
        return None, request

    @engine_transaction
    def _reserve(self, order: Request | Relayed) -> Reservation | None:
        self._check_still_wanted()
        return budget.reserve(self._step, order)

    @engine_transaction
    def _store(self, call: Call, texts: Packer, reservation: Reservation) -> None:
        # The transaction is repeated after an outage, even one that struck just after its commit.
        is_a_repeat = not call._state.adding
        if is_a_repeat and Call.objects.filter(pk=call.pk).exists():
            return
        # The step is gone if its round was cancelled meanwhile, and its run too if its skill was
        # deleted. That is rare, so it is looked for only once a foreign key has refused a commit.
        has_step = not is_a_repeat or Step.objects.filter(pk=self._step.pk).exists()
        if has_step or self._step.run.all_runs().exists():
            texts.save()
            call.save(force_insert=True)
            if has_step:
                reuse.link(self._step, call)
            else:
                keep_evidence(self._step.run_id, [call.request, call.reply])
        budget.book(self._step, call, reservation)

    def _note_backoff(self, model: str, backoff: Backoff) -> None:
        logger.info("%s: trying again in %.1f s", self._step, backoff.delay)
        outages.note_backoff(self._step, model, backoff)

    @engine_transaction
    def _check_still_wanted(self) -> None:
        if not is_still_wanted(self._step):
            raise StoppedError

    def _check_still_held(self) -> None:
        if not still_held(self._step).exists():
            raise StoppedError


class _SimulatorCaller(StepCaller):
    """Its calls have no extra key and no side, so both arms of a pair find the same ones."""

    def __init__(self, claim: Claim, calls_of_the_whole: list[UUID]) -> None:
        super().__init__(claim)
        self._calls_of_the_whole = calls_of_the_whole

    def ask_and_read(self, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        reading = super().ask_and_read(request, read)
        self._calls_of_the_whole.append(self._latest_call.pk)
        return reading

    @property
    def _sample(self) -> str:
        return Call.sample_of(self._step.pair.round, "", self._task.id)

    @property
    def _purpose(self) -> str:
        return SIMULATING

    def _take_charge(self, key: str) -> bool:
        return reuse.take_charge_for_the_pair(self._step, key, self._sample)


def _record_of(order: Request | Relayed) -> Request:
    return order.record if isinstance(order, Relayed) else order


def _timed(order: Request | Relayed) -> tuple[Reply, float]:
    start = time.monotonic()
    reply = relay(order) if isinstance(order, Relayed) else send(order)
    return reply, time.monotonic() - start
