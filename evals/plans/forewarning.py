"""What to tell someone before a plan is paid for."""

from collections.abc import Iterator

from evals.numbers import counted
from evals.plans.plan import Kind, Plan
from evals.runners.rules import why_forbidden
from judges.statistics import Sample, effect
from judges.stopping import PAIRS_TO_PROVE_SAFE, Gate


def preflight_warnings(plan: Plan) -> list[str]:
    if plan.kind is not Kind.COMPARISON or plan.arms_are_alike:
        return []
    return [*_about_the_gate(plan), *_about_commands(plan)]


def _about_the_gate(plan: Plan) -> Iterator[str]:
    gate, rounds, scale = plan.options.gate, plan.options.most_rounds, plan.scale
    pairs = len(plan.tasks) * rounds
    size = f"{counted(len(plan.tasks), 'task')} × {counted(rounds, 'round')}"
    if gate is Gate.PROVE_SAFE and pairs < PAIRS_TO_PROVE_SAFE:
        yield (
            f"{size} is too small a suite for {gate}, which will often fail a harmless skill. It "
            "needs about 20 tasks, with automatic rounds."
        )
    elif gate and effect(Sample(pairs, scale.limit, 0), scale, rounds).low <= 0:
        never = "fail" if gate is Gate.BLOCK_HARM else "pass"
        yield f"With {size}, {gate} can never {never}. Add tasks, or use automatic rounds."


def _about_commands(plan: Plan) -> Iterator[str]:
    if plan.agents is None:
        return
    rules = plan.agents.rules
    yield from (f"{why}." for program in rules.allowed_commands if (why := why_forbidden(program)))
    if rules.programs and not rules.sandboxed:
        yield "The agent's commands run without a sandbox."
    elif rules.programs and (why := rules.sandbox.why_unavailable()):
        yield f"Without a sandbox, the agent's commands are refused. {why}"
