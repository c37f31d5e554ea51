"""This module checks the sandbox and the real clients, which only some runs need."""

from collections.abc import Iterator

from evals.clients.installation import installation_of
from evals.clients.table import CLIENTS
from evals.evidence.rendering import chromium
from evals.plans.rules import Rules
from evals.providers.errors import ProviderError
from evals.workspace.container.engine import why_no_engine
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox
from skilleval_web.cli.doctor.results import Result, Status, lacking


def check_machine(rules: Rules, runner: str | None) -> Iterator[Result]:
    is_needed = bool(rules.allowlist.programs) or runner in CLIENTS or not rules.finds_its_sandbox
    sandbox = rules.working_sandbox()
    if why := why_unavailable(sandbox):
        use = "An agent's commands, hidden tests and real clients need one."
        yield lacking("sandbox", f"{use} {why}", is_needed=is_needed)
    else:
        place = "containers" if sandbox.is_a_container else "bubblewrap"
        yield Result(Status.OK, "sandbox", f"Commands run in {place}.")
    if rules.may_use_images and not sandbox.is_a_container:
        yield _engine()
    yield _pages()
    for name in CLIENTS:
        yield _client(name, sandbox, is_needed=name == runner)


def _engine() -> Result:
    if why := why_no_engine():
        return Result(Status.NOTE, "containers", f"Only a task's own image needs them. {why}")
    return Result(Status.OK, "containers", "An engine answers.")


def _pages() -> Result:
    if why := chromium.why_unavailable():
        return Result(Status.NOTE, "pages", f"A judge gets only the source of HTML and SVG. {why}")
    return Result(Status.OK, "pages", f"HTML and SVG are drawn by {chromium.program()}.")


def _client(name: str, sandbox: Sandbox, *, is_needed: bool) -> Result:
    use = "" if is_needed else f"Only --runner {name} needs it. "
    if why_unavailable(sandbox):
        return lacking(name, f"{use}It cannot start without a sandbox.", is_needed=is_needed)
    try:
        version = installation_of(CLIENTS[name], sandbox.kind).version
    except ProviderError as error:
        return lacking(name, f"{use}{error}", is_needed=is_needed)
    return Result(Status.OK, name, f"Version {version} starts in the sandbox.")
