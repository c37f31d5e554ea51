"""From a command's paths and flags to a plan, and then to its run."""

import json
from dataclasses import asdict
from pathlib import Path

from rich.prompt import Confirm

from evals.formats.bundle import Bundle
from evals.formats.config import read_gate_config
from evals.plans.comparison import read_comparison
from evals.plans.estimate import estimate
from evals.plans.options import Options
from evals.plans.plan import Plan, make_plan
from skilleval_web.cli import console
from skilleval_web.cli.boot import boot
from skilleval_web.cli.flags import Choices, Format, Output, Setup

GATE_CONFIG = Path("skilleval.config.json")
FAST_MODEL = "claude-haiku-4-5"


def evaluate(
    candidate: Path, baseline: Path | None, choices: Choices, setup: Setup, output: Output
) -> int:
    options = _options(choices, setup)
    comparison = read_comparison(
        Bundle.from_path(candidate),
        suite=Bundle.from_path(setup.tasks) if setup.tasks else None,
        baseline=Bundle.from_path(baseline) if baseline else None,
    )
    console.warn(comparison.warnings)
    if setup.cost and not _cost_is_accepted(make_plan(comparison, options), output):
        return 0
    if setup.server:
        from skilleval_web.cli.remote import run_on_server

        return run_on_server(comparison, options, setup, output)
    plan = make_plan(comparison, options)
    plan.check_ready()

    boot(on_disk=not setup.no_history)
    from skilleval_web.cli.running import run_plan

    return run_plan(comparison, plan, setup, output)


def _options(choices: Choices, setup: Setup) -> Options:
    config = read_gate_config(GATE_CONFIG)
    console.warn(config.warnings)
    defaults = {
        "model": FAST_MODEL if setup.fast else None,
        "fail_below": config.fail_below,
        "fail_if_hurt_pct": config.fail_if_hurt_pct,
    }
    return Options.read(defaults | {k: v for k, v in asdict(choices).items() if v is not None})


def _cost_is_accepted(plan: Plan, output: Output) -> bool:
    likely = estimate(plan, plan.options.runs)
    if console.has_a_person():
        console.say(str(likely))
        return Confirm.ask("Run it?", console=console.errors, default=False)
    if output.printed is Format.JSON:
        figures = {
            "estimatedCost": None if likely.cost is None else float(likely.cost),
            "calls": likely.calls,
            "inputTokens": likely.input_tokens,
            "outputTokens": likely.output_tokens,
        }
        print(json.dumps(figures, indent=2))
    else:
        print(likely)
    console.say("There is no terminal to ask on, so nothing was run. Drop --cost to run it.")
    return False
