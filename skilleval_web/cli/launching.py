"""Start what a command has planned, here or on a server, once its warnings have been given."""

import json
from collections.abc import Callable

from rich.prompt import Confirm

from evals.plans.estimate import Estimate, estimate
from evals.plans.forewarning import forewarnings
from evals.plans.job import Job, Jobs
from skilleval_web.cli import console
from skilleval_web.cli.boot import boot
from skilleval_web.cli.flags import Format, Output, Setup
from skilleval_web.cli.uploading import Upload


def launch(
    work: Job | Jobs, setup: Setup, output: Output, upload: Callable[[], Upload] | None = None
) -> int:
    console.warn(work.warnings)
    for warning in dict.fromkeys(text for plan in work.plans for text in forewarnings(plan)):
        console.caution(warning)
    if setup.server and upload:
        return send(upload(), setup, output)
    if setup.cost and not is_accepted(_figures(estimate(work.plans)), output):
        return 0
    if isinstance(work, Jobs) and work.jobs and not setup.cost:
        console.say(str(estimate(work.plans)))
    for plan in work.plans:
        plan.check_ready()
    boot(on_disk=not setup.no_history)
    from skilleval_web.cli.running import run_here

    return run_here(work, setup, output)


def send(upload: Upload, setup: Setup, output: Output) -> int:
    from skilleval_web.cli.remote import Remote

    remote = Remote(setup)
    if setup.cost and not is_accepted(remote.estimate(upload), output):
        return 0
    return remote.run(upload, output)


def is_accepted(likely: dict[str, object], output: Output) -> bool:
    sentence = str(likely.pop("estimate"))
    if console.has_a_person():
        console.say(sentence)
        return Confirm.ask("Run it?", console=console.errors, default=False)
    print(json.dumps(likely, indent=2) if output.printed is Format.JSON else sentence)
    console.say("There is no terminal to ask on, so nothing was run. Drop --cost to run it.")
    return False


def _figures(likely: Estimate) -> dict[str, object]:
    return {
        "estimate": str(likely),
        "estimatedCost": None if likely.cost is None else float(likely.cost),
        "calls": likely.calls,
        "inputTokens": likely.input_tokens,
        "outputTokens": likely.output_tokens,
    }
