"""Every way of having the server spend, for pages and the API alike.

Each raises OptionError or RunStateError, with a message for the person who asked.
"""

from evals.engine import control
from evals.engine.starting import Origin, start_run
from evals.models import Run
from evals.plans.comparison import Comparison
from evals.plans.options import Options
from evals.plans.plan import Plan, make_plan
from evals.providers.registry import PROVIDERS
from skilleval_web import workers

_SUGGESTED_MODELS = {
    "anthropic": ["claude-sonnet-4-6", "claude-haiku-4-5"],
    "openai": ["gpt-6.1-terra", "gpt-6-luna"],
    "gemini": ["gemini-3.5-flash"],
}


def offered_models() -> list[str]:
    """The models for a form to suggest."""
    return [
        m for name, some in _SUGGESTED_MODELS.items() if PROVIDERS[name].has_key() for m in some
    ]


def plan_for(comparison: Comparison, options: Options) -> Plan:
    """The plan that `submit` would run. It stores and spends nothing."""
    return make_plan(comparison, options)


def submit(comparison: Comparison, options: Options, origin: Origin) -> Run:
    run = start_run(comparison, plan_for(comparison, options), origin)
    workers.wake()
    return run


def resume(run: Run) -> None:
    control.resume(run, Run.SERVER)
    workers.wake()


def retry_unscored(run: Run) -> None:
    control.retry_unscored(run, Run.SERVER)
    workers.wake()


def add_rounds(run: Run, count: int) -> None:
    control.add_rounds(run, count, Run.SERVER)
    workers.wake()
