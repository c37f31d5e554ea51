"""Start what a command has planned, here or on a server, once its warnings have been given."""

import json
from collections.abc import Callable

from rich.prompt import Confirm

from evals.plans.estimate import Estimate, estimate
from evals.plans.forewarning import preflight_warnings
from evals.plans.job import Job, Jobs
from skilleval_web.cli import console
from skilleval_web.cli.django_setup import open_records, start_django
from skilleval_web.cli.flags import Format, LaunchFlags, OutputFlags
from skilleval_web.cli.uploads import Upload


def launch(
    work: Job | Jobs,
    setup: LaunchFlags,
    output: OutputFlags,
    upload: Callable[[], Upload] | None = None,
) -> int:
    console.warn_of_findings(work.warnings)
    for warning in dict.fromkeys(text for plan in work.plans for text in preflight_warnings(plan)):
        console.warn(warning)
    if setup.server and upload:
        return send(upload(), setup, output)
    if setup.cost and not is_accepted(_figures(estimate(work.plans)), output):
        return 0
    if isinstance(work, Jobs) and work.jobs and not setup.cost:
        console.say(str(estimate(work.plans)))
    for plan in work.plans:
        plan.check_ready()
    start_django(on_disk=not setup.no_history)
    open_records()
    from skilleval_web.cli.local_run import run_here

    return run_here(work, setup, output)


def send(upload: Upload, setup: LaunchFlags, output: OutputFlags) -> int:
    from skilleval_web.cli.remote_run import Remote

    remote = Remote(setup)
    if setup.cost and not is_accepted(remote.estimate(upload), output):
        return 0
    return remote.run(upload, output)


def is_accepted(likely: dict[str, object], output: OutputFlags) -> bool:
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
