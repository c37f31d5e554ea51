"""What a command has planned is started locally or on a server, after its warnings."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.prompt import Confirm

from evals.numbers import as_number
from evals.plans.projects import project_named
from evals.plans.work import Work
from skilleval_web.cli.config import folder_prices
from skilleval_web.cli.django_setup import has_records, open_records, start_django
from skilleval_web.cli.flags import Format, LaunchFlags, OutputFlags
from skilleval_web.cli.output import console
from skilleval_web.cli.output.reports import Sequel
from skilleval_web.cli.running.uploads import Upload

if TYPE_CHECKING:
    from evals.services import Preview


def launch(
    work: Work,
    setup: LaunchFlags,
    output: OutputFlags,
    upload: Callable[[], Upload] | None = None,
    then: Sequel | None = None,
) -> int:
    start_django(on_disk=not setup.no_history)
    from evals import services
    from evals.engine.runs.owners import this_process
    from skilleval_web.cli.running.local_run import finish

    # Nothing is created on disk for work that may yet be refused or declined.
    is_open = has_records() and not setup.server
    if is_open:
        open_records()
    origin = services.Origin(
        this_process(),
        project=project_named(setup.project),
        commit=setup.commit,
        branch=setup.branch,
        prices=folder_prices(),
    )
    preview = services.preview(work, None if setup.server else origin, has_records=is_open)
    for warning in preview.warnings:
        console.warn(warning)
    if setup.server and upload:
        return send(upload(), setup, output, then, **_limitations(preview))
    if preview.models:
        console.say(preview.models)
    if setup.cost and not is_accepted(_figures(preview), output):
        return 0
    if work.is_batch and work.requests and not setup.cost:
        console.say(str(preview.estimate))
    services.check(work, origin.owner)
    if not is_open:
        open_records()
    return finish(services.submit(work, origin), output, then)


def send(
    upload: Upload,
    setup: LaunchFlags,
    output: OutputFlags,
    then: Sequel | None = None,
    /,
    **known: object,
) -> int:
    """`known` is added to the server's estimate."""
    from skilleval_web.cli.running.remote_run import Remote

    remote = Remote(setup)
    if setup.cost and not is_accepted(remote.estimate(upload) | known, output):
        return 0
    return remote.run(upload, output, then)


def is_accepted(likely: dict[str, object], output: OutputFlags) -> bool:
    sentence = str(likely.pop("estimate"))
    if console.has_a_person():
        console.say(sentence)
        return Confirm.ask("Run it?", console=console.errors, default=False)
    print(json.dumps(likely, indent=2) if output.printed is Format.JSON else sentence)
    console.say("There is no terminal to ask on, so nothing was run. Drop --cost to run it.")
    return False


def _figures(preview: "Preview") -> dict[str, object]:
    likely = preview.estimate
    return {
        "estimate": str(likely),
        "likelyCost": as_number(likely.likely_cost),
        "mostCost": as_number(likely.most_cost),
        "estimatedCost": as_number(likely.cost),
        "calls": likely.calls,
        "inputTokens": likely.input_tokens,
        "outputTokens": likely.output_tokens,
        **_limitations(preview),
    }


def _limitations(preview: "Preview") -> dict[str, object]:
    return {
        "blindSpots": [spot.as_published() for spot in preview.blind_spots],
        "notRun": [each.model_dump(exclude={"blind_spots"}) for each in preview.not_run],
    }
