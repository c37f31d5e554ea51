"""What a plan needs of the machine that works on it, and of the rules there."""

from dataclasses import dataclass

from evals.clients.setup import ClientSetup
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox


@dataclass(frozen=True)
class Requirements:
    client: ClientSetup | None = None
    # Its workspaces are in these.
    sandboxes: tuple[Sandbox, ...] = ()
    # Our agent may run these outside a task's own image.
    commands: frozenset[str] = frozenset()
    # A suite's own commands run, as hidden tests or as a set-up.
    hidden_tests: bool = False
    # It was planned with leave to reach these.
    hosts: tuple[str, ...] = ()
    # Its tasks start from these, which the worker's mirror must get.
    commits: frozenset[str] = frozenset()
    containers: bool = False
    # Its agent or its hidden tests run commands in this sandbox, outside a task's own image.
    commands_run_in: Sandbox | None = None

    def why_no_sandbox(self) -> str:
        return why_unavailable(self.commands_run_in) if self.commands_run_in else ""
