"""Every way of having the server spend, for pages and the API alike.

Each raises OptionError or RunStateError, with a message for the person who asked.
"""

from collections.abc import Iterable

from evals.engine import control
from evals.engine.allowing import check_allowed
from evals.engine.starting import Origin, start_batch, start_run
from evals.models import Batch, Policy, Run, Standing
from evals.plans.estimate import Estimate, estimate
from evals.plans.job import Job, Jobs
from evals.plans.plan import Plan
from evals.providers.registry import PROVIDERS, display_name
from evals.runners.triggering import SkillListing
from skilleval_web import workers


def offered_models() -> list[str]:
    """The models for a form to suggest."""
    if allowed := Policy.current().allowed_models:
        return [display_name(model) for model in allowed]
    usable = (each for each in PROVIDERS.values() if each.has_key() or each.address())
    return [
        display_name(f"{each.name}:{each.default_model}") for each in usable if each.default_model
    ]


def team_listings() -> list[SkillListing]:
    """The rivals of a trigger check."""
    live = Standing.objects.filter(skill__archived_at=None).values_list(
        "skill__name", "description"
    )
    return [SkillListing(name=name, description=description) for name, description in live]


def checked_estimate(plans: Iterable[Plan]) -> Estimate:
    """Refuses what `submit` would refuse. It stores and spends nothing."""
    plans = list(plans)
    for plan in plans:
        check_allowed(plan)
        plan.check_ready()
    return estimate(plans, Policy.current().cost)


def submit(work: Job | Jobs, origin: Origin) -> Run | Batch:
    for plan in work.plans:
        check_allowed(plan)
    started = start_run(work, origin) if isinstance(work, Job) else start_batch(work, origin)
    workers.wake()
    return started


def resume(work: Run | Batch, max_cost: float | None = None) -> None:
    for run in control.stopped(work):
        check_allowed(run.plan)
        control.resume(run, Run.SERVER, max_cost)
    workers.wake()


def retry_unscored(run: Run) -> None:
    check_allowed(run.plan)
    control.retry_unscored(run, Run.SERVER)
    workers.wake()


def add_rounds(run: Run, count: int) -> None:
    check_allowed(run.plan)
    control.add_rounds(run, count, Run.SERVER)
    workers.wake()
