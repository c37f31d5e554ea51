"""Turn jobs into runs."""

from dataclasses import asdict, dataclass

from django.conf import settings
from django.db.models import Min
from django.utils import timezone

from evals.engine.calls import REUSED_FOR
from evals.engine.concluding import conclude_if_complete
from evals.engine.leases import lease_end
from evals.engine.rounds import plan_rounds
from evals.engine.storing import store_files, store_queries, store_skill, store_suite
from evals.engine.transactions import engine_transaction
from evals.models import Batch, FrozenPlan, Policy, Run
from evals.plans.estimate import estimate
from evals.plans.job import Job, Jobs
from evals.plans.options import OptionError
from evals.plans.plan import Kind, Plan, Side


@dataclass(frozen=True)
class Origin:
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
def start_run(job: Job, origin: Origin, batch: Batch | None = None, cost_share: float = 1) -> Run:
    plan = job.plan
    plan.check_ready()
    _check_priced(plan)
    # The baseline first, so that two new versions are numbered in the order they were named.
    baseline = store_skill(job.baseline) if job.baseline else None
    candidate = store_skill(job.candidate) if job.candidate else None
    store_files(job.files)
    if candidate and job.queries and origin.is_on_a_main_branch:
        store_queries(candidate.skill, job.queries)
    run = Run.objects.create(
        kind=plan.kind,
        batch=batch,
        candidate=candidate,
        baseline=baseline,
        suite=store_suite(candidate.skill, job.suite) if candidate and job.suite else None,
        model=plan.model,
        judge=plan.judge or "",
        concurrency=plan.options.concurrency,
        sets_standing=origin.is_on_a_main_branch and _is_of_one_skill_alone(job),
        inputs=plan.inputs,
        attempt=_attempt(plan),
        max_cost=plan.options.max_cost,
        cost_share=cost_share,
        owned_until=lease_end(),
        **asdict(origin),
    )
    FrozenPlan.objects.create(run=run, data=plan.model_dump(mode="json"))
    plan_rounds(run, 0 if plan.arms_are_alike else plan.options.first_rounds)
    conclude_if_complete(run)
    run.refresh_from_db()
    return run


@engine_transaction
def start_batch(jobs: Jobs, origin: Origin) -> Batch:
    left_out = [each.model_dump() for each in jobs.left_out]
    batch = Batch.objects.create(left_out=left_out, started_by=origin.started_by)
    for skill in jobs.without_suites if origin.is_on_a_main_branch else ():
        store_skill(skill)
    price = Policy.current().cost
    costs = [float(estimate([job.plan], price).cost or 0) for job in jobs.jobs]
    for job, cost in zip(jobs.jobs, costs, strict=True):
        start_run(job, origin, batch, cost / sum(costs) if cost else 1)
    return batch


def _check_priced(plan: Plan) -> None:
    if plan.options.max_cost is not None and estimate([plan], Policy.current().cost).cost is None:
        raise OptionError("max_cost", "A model has no known price, so no limit can be kept to.")


def _is_of_one_skill_alone(job: Job) -> bool:
    plan = job.plan
    if plan.kind is Kind.TRIGGERS:
        return True
    skills = [len(arm.skill_names) for arm in (plan.arms.get(side) for side in Side) if arm]
    return plan.kind is Kind.COMPARISON and skills == [0, 1]


def _attempt(plan: Plan) -> int:
    """A new one begins when the answers are sampled anew: on request, or as they have aged."""
    earlier = Run.objects.filter(inputs=plan.inputs).values("attempt")
    latest = earlier.annotate(began=Min("created_at")).order_by("-attempt").first()
    if latest is None:
        return 1
    is_new = plan.options.fresh or latest["began"] < timezone.now() - REUSED_FOR
    return int(latest["attempt"]) + is_new
