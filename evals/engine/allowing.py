"""What a server lets a run do."""

from django.conf import settings

from evals.engine.budget import unpriced
from evals.models import Policy
from evals.plans.options import OptionError
from evals.plans.plan import Plan
from evals.providers.registry import display_name, provider_of
from evals.runners.rules import Rules


def server_rules() -> Rules:
    return Rules(allowed_commands=tuple(Policy.current().allowed_commands))


def check_allowed(plan: Plan) -> None:
    policy = Policy.current()
    for field, model in plan.models.items():
        if problem := _forbidden(policy, model) or unpriced(policy, model):
            raise OptionError(field, problem)
    # A run that began on the command line has the rules that its user chose.
    rules = plan.agents.rules if plan.agents else Rules()
    if not rules.sandboxed or not set(rules.allowed_commands) <= set(policy.allowed_commands):
        raise OptionError(
            "runner", "Its agent may run commands that this server forbids. Use the command line."
        )


def _forbidden(policy: Policy, model: str) -> str:
    if model in policy.allowed_models:
        return ""
    if policy.allowed_models:
        allowed = ", ".join(map(display_name, policy.allowed_models))
        return f"{display_name(model)} is not allowed on this server. Choose from: {allowed}."
    # Its name is a folder or a download, which is not for every member to choose.
    if settings.IS_TEAM and provider_of(model).name == "local":
        return "A local model runs on a team's server only once an administrator has allowed it."
    return ""
