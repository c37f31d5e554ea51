"""Every way of having the server spend, for pages and the API alike.

Each raises OptionError or RunStateError, with a message for the person who asked.
"""

from django.conf import settings

from evals.engine import control
from evals.engine.budget import unpriced
from evals.engine.starting import Origin, start_run
from evals.models import Policy, Run
from evals.plans.choosing import short
from evals.plans.comparison import Comparison
from evals.plans.estimate import Estimate, estimate
from evals.plans.options import OptionError, Options
from evals.plans.plan import Plan, make_plan
from evals.providers.registry import PROVIDERS, provider_of
from skilleval_web import workers

_SUGGESTED_MODELS = {
    "anthropic": ["claude-sonnet-4-6", "claude-haiku-4-5"],
    "openai": ["gpt-6.1-terra", "gpt-6-luna"],
    "gemini": ["gemini-3.5-flash"],
}


def offered_models() -> list[str]:
    """The models for a form to suggest."""
    if allowed := Policy.current().allowed_models:
        return [short(model) for model in allowed]
    return [
        m for name, some in _SUGGESTED_MODELS.items() if PROVIDERS[name].has_key() for m in some
    ]


def plan_for(comparison: Comparison, options: Options) -> Plan:
    """The plan that `submit` would run. It stores and spends nothing."""
    plan = make_plan(comparison, options)
    check_allowed(plan)
    return plan


def estimate_for(plan: Plan) -> Estimate:
    return estimate(plan, plan.options.runs, Policy.current().cost)


def check_allowed(plan: Plan) -> None:
    policy = Policy.current()
    for field, model in zip(("model", "judge_model"), plan.models, strict=False):
        if problem := _forbidden(policy, model) or unpriced(policy, model):
            raise OptionError(field, problem)


def submit(comparison: Comparison, options: Options, origin: Origin) -> Run:
    run = start_run(comparison, plan_for(comparison, options), origin)
    workers.wake()
    return run


def resume(run: Run) -> None:
    check_allowed(run.plan)
    control.resume(run, Run.SERVER)
    workers.wake()


def retry_unscored(run: Run) -> None:
    check_allowed(run.plan)
    control.retry_unscored(run, Run.SERVER)
    workers.wake()


def add_rounds(run: Run, count: int) -> None:
    check_allowed(run.plan)
    control.add_rounds(run, count, Run.SERVER)
    workers.wake()


def _forbidden(policy: Policy, model: str) -> str:
    if model in policy.allowed_models:
        return ""
    if policy.allowed_models:
        allowed = ", ".join(map(short, policy.allowed_models))
        return f"{short(model)} is not allowed on this server. Choose from: {allowed}."
    # Its name is a folder or a download, which is not for every member to choose.
    if settings.IS_TEAM and provider_of(model).name == "local":
        return "A local model runs on a team's server only once an administrator has allowed it."
    return ""
