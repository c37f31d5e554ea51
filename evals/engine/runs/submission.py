"""Work becomes runs in two parts, so that even the largest submission holds up nobody.

`prepare` stores its skills, suites and files in many short transactions, which is harmless if the
work then never starts. `start` creates all its runs in one, so that no batch lacks a skill.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields
from decimal import Decimal
from functools import partial
from typing import Any, Self

from django.conf import settings
from django.db.models import Min
from django.utils import timezone

from evals import documents
from evals.engine.calls.budget import check_limits_can_be_kept
from evals.engine.calls.reuse import REUSED_FOR
from evals.engine.runs.endings import conclude_if_complete
from evals.engine.runs.layout import add_rounds_to, lay_out_next
from evals.engine.steps.leases import lease_end
from evals.engine.storage.transactions import after_commit, engine_transaction, lock_by_name
from evals.engine.storage.versions import (
    is_part_of_the_current_suite,
    store_files,
    store_queries,
    store_skill,
    store_suite,
)
from evals.models import Batch, FrozenPlan, Job, Policy, Run, TextUse
from evals.models.texts import Packer, uses_of
from evals.plans.estimate import estimate
from evals.plans.options import OptionError
from evals.plans.plan import Plan
from evals.plans.projects import DEFAULT_PROJECT
from evals.plans.work import RunRequest, Work
from evals.providers.prices import Prices

SECONDS_PER_TRANSACTION = 0.2


@dataclass(frozen=True)
class Origin:
    """An origin says who starts a run, from where, and who is to work on it."""

    owner: str = Run.SERVER
    started_by: str = ""
    continued_by: str = ""
    project: str = DEFAULT_PROJECT
    commit: str = ""
    branch: str = ""
    from_ci: bool = False
    # Only a command line has these. A request to a server never sets a price.
    prices: Prices = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, longest in (("commit", 100), ("branch", 255)):
            if len(value := getattr(self, name)) > longest or not value.isprintable():
                raise OptionError(name, f"Give at most {longest} printable characters.")

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(**{each.name: getattr(run, each.name) for each in fields(cls)})

    @property
    def is_on_a_main_branch(self) -> bool:
        return self.branch.removeprefix("refs/heads/") in ("", *settings.MAIN_BRANCHES)


@dataclass(frozen=True)
class PreparedRun:
    request: RunRequest
    # It is not saved yet.
    run: Run
    plan_document: dict[str, Any]
    plan_texts: Packer


@dataclass(frozen=True)
class PreparedWork:
    runs: list[PreparedRun]
    # This is the batch to create, if any.
    batch: Batch | None


def prepare(work: Work, origin: Origin, into: Batch | None = None) -> PreparedWork:
    """With `into`, the runs join that batch, and it is for the caller to check them."""
    if not into:
        for plan in work.plans:
            plan.check_ready()
        policy = Policy.current().with_prices(origin.prices)
        check_limits_can_be_kept(work.plans, policy, origin.owner)
    shares = _cost_shares(work.plans, origin)
    batch = into
    if work.is_batch and not into:
        skipped = [documents.dump(each) for each in work.skipped]
        batch = Batch(skipped=skipped, started_by=origin.started_by)
        batch.search = work.search and documents.dump(work.search)
        if options := work.options:
            batch.has_gate = options.sets_a_gate
            batch.fails_on_blind_spots = options.fails_on_blind_spots
    runs = [
        _prepare_run(request, origin, batch, share)
        for request, share in zip(work.requests, shares, strict=True)
    ]
    bare_skills = work.without_suites if origin.is_on_a_main_branch else []
    stores: list[Callable[[], object]] = [
        partial(store_skill, skill, origin.project) for skill in bare_skills
    ]
    stores += [partial(_store_inputs, each, origin) for each in runs]
    while stores:
        stores = _store_some(stores)
    return PreparedWork(runs, None if into else batch)


@engine_transaction
def start(prepared: PreparedWork) -> Job:
    # Two equal submissions must not both take the same number for a new attempt.
    lock_by_name("submissions")
    runs = [each.run for each in prepared.runs]
    for run, attempt in zip(runs, _attempts(runs), strict=True):
        run.attempt, run.owned_until, run.pairs_laid_out = attempt, lease_end(), 0
    if prepared.batch:
        prepared.batch.save(force_insert=True)
    Run.objects.bulk_create(runs)
    _store_plans(prepared.runs)
    # The rest is laid out as the workers get to it.
    for run in runs[:1]:
        lay_out_next(run)
    for run in runs:
        if not run.pair_count:
            conclude_if_complete(run.id)
    job = prepared.batch or runs[0]
    after_commit(job.refresh_from_db)
    return job


def _prepare_run(
    request: RunRequest, origin: Origin, batch: Batch | None, cost_share: float
) -> PreparedRun:
    plan = request.plan
    run = Run(
        kind=plan.kind,
        batch=batch,
        model=plan.model,
        baseline_model=plan.baseline_model,
        is_partial=bool(plan.tasks_left_out),
        judge=plan.judge or "",
        concurrency=plan.options.concurrency,
        counts_for_status=origin.is_on_a_main_branch and plan.counts_for_status,
        input_hash=plan.input_hash(),
        max_cost=plan.options.max_cost,
        cost_share=cost_share,
        **asdict(origin),
    )
    if request.candidate and request.candidate.stored_in:
        run.project = request.candidate.stored_in
    run.plan = plan
    add_rounds_to(run, plan.first_rounds)
    texts = Packer()
    plan_document = texts.pack_fields(documents.dump(plan))
    return PreparedRun(request, run, plan_document, texts)


@engine_transaction
def _store_some(stores: list[Callable[[], object]]) -> list[Callable[[], object]]:
    """Give those that are left. Each transaction queues behind the workers, so it does several."""
    end = time.monotonic() + SECONDS_PER_TRANSACTION
    for count, store in enumerate(stores, start=1):
        store()
        if time.monotonic() > end:
            return stores[count:]
    return []


def _store_inputs(prepared: PreparedRun, origin: Origin) -> None:
    request, run = prepared.request, prepared.run
    is_main = origin.is_on_a_main_branch and not run.is_partial
    # The baseline goes first, so that two new versions are numbered in the order they were named.
    if request.baseline:
        run.baseline = store_skill(request.baseline, run.project, make_current=False)
    if request.candidate:
        run.candidate = store_skill(request.candidate, run.project, make_current=is_main)
        if request.suite:
            skill = run.candidate.skill
            is_a_part = is_part_of_the_current_suite(skill, request.suite)
            run.suite = store_suite(skill, request.suite, make_current=is_main and not is_a_part)
            if is_a_part and run.counts_for_status:
                run.counts_for_status, run.is_of_a_part = False, True
        if request.queries and is_main:
            store_queries(run.candidate.skill, request.queries)
    store_files(request.files)
    prepared.plan_texts.save()


def _store_plans(prepared: Sequence[PreparedRun]) -> None:
    texts, uses = Packer(), []
    for each in prepared:
        texts.compressed.update(each.plan_texts.compressed)
        uses += uses_of(each.run.id, each.plan_document, is_evidence=False)
    # They were saved before, but a prune may have taken one for unused since.
    texts.save()
    TextUse.objects.bulk_create(uses)
    FrozenPlan.objects.bulk_create(
        FrozenPlan(run=each.run, data=each.plan_document) for each in prepared
    )


def _cost_shares(plans: Sequence[Plan], origin: Origin) -> list[float]:
    """Share a cost limit among the plans by their estimates, for their automatic rounds."""
    if not any(plan.options.max_cost for plan in plans):
        return [1 / len(plans) for _ in plans]
    policy = Policy.current().with_prices(origin.prices)
    # These assume replies of a usual length, so that a repeated batch is shared out the same.
    costs = [estimate([plan], policy.cost).cost or Decimal(0) for plan in plans]
    total = sum(costs)
    return [float(cost / total) if cost else 1 for cost in costs]


def _attempts(runs: Sequence[Run]) -> list[int]:
    """A new attempt begins when the answers are sampled anew: on request, or as they have aged."""
    earlier = Run.objects.filter(input_hash__in={run.input_hash for run in runs})
    begun = earlier.values_list("input_hash", "attempt").annotate(Min("created_at"))
    latest = {input_hash: (attempt, at) for input_hash, attempt, at in begun.order_by("attempt")}

    def attempt_of(run: Run) -> int:
        if run.input_hash not in latest:
            return 1
        attempt, began = latest[run.input_hash]
        has_aged = began < timezone.now() - REUSED_FOR and not run.plan.keeps_its_sample
        return int(attempt) + (run.plan.options.fresh or has_aged)

    return [attempt_of(run) for run in runs]
