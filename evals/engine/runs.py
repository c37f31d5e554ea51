"""A run's life: it is started, laid out in rounds, and ended with its result."""

from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from decimal import Decimal
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Min, Sum
from django.utils import timezone

from evals import documents
from evals.engine import budget
from evals.engine.leases import lease_end
from evals.engine.model_calls import REUSED_FOR
from evals.engine.records import StoredRun
from evals.engine.transactions import engine_transaction
from evals.engine.versions import store_files, store_queries, store_skill, store_suite
from evals.models import Batch, FrozenPlan, Pair, Policy, Run, Step, run_changed, run_ended
from evals.plans.estimate import estimate
from evals.plans.options import OptionError
from evals.plans.plan import Plan
from evals.plans.results import StepKind
from evals.plans.work import RunRequest, Work
from evals.providers.registry import provider_of
from judges.pairs import Side
from judges.stopping import Stop


@dataclass(frozen=True)
class Origin:
    """An origin says who starts a run, from where, and who is to work on it."""

    owner: str = Run.SERVER
    started_by: str = ""
    commit: str = ""
    branch: str = ""
    from_ci: bool = False

    def __post_init__(self) -> None:
        for field, longest in (("commit", 100), ("branch", 255)):
            if len(value := getattr(self, field)) > longest or not value.isprintable():
                raise OptionError(field, f"Give at most {longest} printable characters.")

    @property
    def is_on_a_main_branch(self) -> bool:
        return self.branch.removeprefix("refs/heads/") in ("", *settings.MAIN_BRANCHES)


@engine_transaction
def start_run(
    request: RunRequest, origin: Origin, batch: Batch | None = None, cost_share: float = 1
) -> Run:
    plan = request.plan
    plan.check_ready()
    _check_priced(plan)
    # The baseline goes first, so that two new versions are numbered in the order they were named.
    baseline = store_skill(request.baseline) if request.baseline else None
    candidate = store_skill(request.candidate) if request.candidate else None
    store_files(request.files)
    if candidate and request.queries and origin.is_on_a_main_branch:
        store_queries(candidate.skill, request.queries)
    input_hash = plan.input_hash()
    run = Run.objects.create(
        kind=plan.kind,
        batch=batch,
        candidate=candidate,
        baseline=baseline,
        suite=store_suite(candidate.skill, request.suite) if candidate and request.suite else None,
        model=plan.model,
        judge=plan.judge or "",
        concurrency=plan.options.concurrency,
        counts_for_status=origin.is_on_a_main_branch and plan.counts_for_status,
        input_hash=input_hash,
        attempt=_attempt(input_hash, plan.options.fresh),
        max_cost=plan.options.max_cost,
        cost_share=cost_share,
        owned_until=lease_end(),
        **asdict(origin),
    )
    FrozenPlan.objects.create(run=run, data=documents.dump(plan))
    lay_out_rounds(run, plan.first_rounds)
    advance_run(run.id)
    run.refresh_from_db()
    return run


@engine_transaction
def start_batch(work: Work, origin: Origin) -> Batch:
    skipped = [documents.dump(each) for each in work.skipped]
    batch = Batch.objects.create(skipped=skipped, started_by=origin.started_by)
    if origin.is_on_a_main_branch:
        for skill in work.without_suites:
            store_skill(skill)
    price = Policy.current().cost
    costs = [float(estimate([plan], price).cost or 0) for plan in work.plans]
    for request, cost in zip(work.requests, costs, strict=True):
        start_run(request, origin, batch, cost_share=cost / sum(costs) if cost else 1)
    return batch


def lay_out_rounds(run: Run, count: int) -> None:
    """Create the pairs and steps of more rounds, in the order in which they are best done.

    Each pair is judged soon after its answers, except that the last answers all go first.
    Otherwise the run would end on a few stragglers.
    """
    plan = run.plan
    unjudged: deque[Pair] = deque()
    for number in range(run.rounds + 1, run.rounds + count + 1):
        steps = []
        pairs = (Pair(run=run, task_index=index, round=number) for index in plan.places)
        for pair in Pair.objects.bulk_create(pairs):
            steps += _steps(pair, StepKind.ANSWER, plan.answered_sides, plan.model)
            unjudged.append(pair)
            if len(unjudged) > plan.options.concurrency:
                steps += _judgements(unjudged.popleft())
        Step.objects.bulk_create(steps)
    Step.objects.bulk_create(step for pair in unjudged for step in _judgements(pair))
    run.rounds += count
    run.save(update_fields=["rounds"])


def advance_run(run_id: str) -> None:
    """Once a run's steps are all closed, add a round or end it with its result."""
    if Step.objects.filter(run=run_id, state__in=Step.OPEN).exists():
        return
    run = Run.objects.get(pk=run_id)
    if run.status == Run.Status.CANCELLED:
        return
    records = StoredRun(run)
    if run.plan.options.is_auto and run.rounds and not run.stopped_because:
        stop = run.plan.why_stop(records)
        if stop is None and _affords_a_round(run):
            lay_out_rounds(run, 1)
            return
        run.stopped_because = stop or Stop.MAX_COST
    result = run.plan.result(records)
    run.verdict, run.exit_code = result.verdict or "", result.exit_code
    if effect := result.effect:
        run.effect_mean, run.effect_low, run.effect_high = effect.mean, effect.low, effect.high
    if result.suite and run.candidate:
        run.suite = store_suite(run.candidate.skill, result.suite)
    end_run(run, Run.Status.DONE)


def end_run(run: Run, status: Run.Status, cause: str = "") -> None:
    run.status, run.cause, run.ended_at = status, cause, timezone.now()
    run.save()
    run_ended.send(Run, run=run)
    announce_change(run)


def announce_change(run: Run) -> None:
    """Have what is derived from a run made anew after the commit, where no fault can undo it.

    The mark outlives a crash, and whoever finds it later does the refresh.
    """
    Run.objects.filter(pk=run.pk).update(needs_refresh=True)
    transaction.on_commit(partial(run_changed.send_robust, Run, run_id=run.id))


def _check_priced(plan: Plan) -> None:
    if plan.options.max_cost is not None and estimate([plan], Policy.current().cost).cost is None:
        raise OptionError("max_cost", "A model has no known price, so no limit can be kept to.")


def _attempt(input_hash: str, is_fresh: bool) -> int:
    """A new attempt begins when the answers are sampled anew: on request, or as they have aged."""
    earlier = Run.objects.filter(input_hash=input_hash).values("attempt")
    latest = earlier.annotate(began=Min("created_at")).order_by("-attempt").first()
    if latest is None:
        return 1
    is_new = is_fresh or latest["began"] < timezone.now() - REUSED_FOR
    return int(latest["attempt"]) + is_new


def _affords_a_round(run: Run) -> bool:
    """Reused calls count at their price, so that running it again stops at the same round."""
    if run.max_cost is None:
        return True
    worth = run.steps.aggregate(total=Sum("calls__cost"))["total"] or Decimal(0)
    # The last call of the round must still be able to reserve the most that it could cost.
    room = (run.max_cost - budget.dearest_call(run.plan)) * Decimal(run.cost_share)
    return worth + worth / run.rounds <= room


def _judgements(pair: Pair) -> list[Step]:
    plan = pair.run.plan
    sides = plan.judged_sides(pair.task_index, pair.round)
    return _steps(pair, StepKind.JUDGEMENT, sides, plan.judge or plan.model)


def _steps(pair: Pair, kind: StepKind, sides: Iterable[Side], model: str) -> list[Step]:
    state = Step.State.READY if kind == StepKind.ANSWER else Step.State.WAITING
    provider = provider_of(model).name
    return [
        Step(run_id=pair.run_id, pair=pair, kind=kind, side=side, provider=provider, state=state)
        for side in sides
    ]
