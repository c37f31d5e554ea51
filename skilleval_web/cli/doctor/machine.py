"""This module checks the sandbox and the real clients, which only some runs need."""

from collections.abc import Iterator

from evals.providers.errors import ProviderError
from evals.runners.clients.installation import installation_of
from evals.runners.clients.table import CLIENTS
from evals.runners.rules import Rules
from evals.sandbox.container.engine import why_no_engine
from skilleval_web.cli.doctor.results import Result, Status, lacking


def check_machine(rules: Rules, runner: str | None) -> Iterator[Result]:
    is_needed = bool(rules.programs) or runner in CLIENTS or not rules.finds_its_sandbox
    rules = rules.with_a_sandbox_that_works()
    if why := rules.sandbox.why_unavailable():
        use = "An agent's commands, hidden tests and real clients need one."
        yield lacking("sandbox", f"{use} {why}", is_needed=is_needed)
    else:
        place = "containers" if rules.in_containers else "bubblewrap"
        yield Result(Status.OK, "sandbox", f"Commands run in {place}.")
    if rules.may_use_images and not rules.in_containers:
        yield _engine()
    for name in CLIENTS:
        yield _client(name, rules, is_needed=name == runner)


def _engine() -> Result:
    if why := why_no_engine():
        return Result(Status.NOTE, "containers", f"Only a task's own image needs them. {why}")
    return Result(Status.OK, "containers", "An engine answers.")


def _client(name: str, rules: Rules, *, is_needed: bool) -> Result:
    use = "" if is_needed else f"Only --runner {name} needs it. "
    if rules.sandbox.why_unavailable():
        return lacking(name, f"{use}It cannot start without a sandbox.", is_needed=is_needed)
    try:
        version = installation_of(CLIENTS[name], in_containers=rules.in_containers).version
    except ProviderError as error:
        return lacking(name, f"{use}{error}", is_needed=is_needed)
    return Result(Status.OK, name, f"Version {version} starts in the sandbox.")
