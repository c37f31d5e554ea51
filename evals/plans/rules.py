"""The rules say what a run may use: the command line's own choices, or an administrator's.

They are applied as a run is planned. Its plan stores only the sandbox and the limits that it gets.
"""

from pydantic import ConfigDict

from evals.plans.requirements import Requirements
from evals.runners.allowlist import Allowlist
from evals.runners.limits import Limits
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox, SandboxKind
from judges.values import Value


class Rules(Value):
    model_config = ConfigDict(extra="forbid")

    allowed_commands: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    # Work that is meant for a server elsewhere leaves its URLs to that server.
    looks_up_urls: bool = True
    limits: Limits = Limits()
    sandbox: Sandbox = Sandbox()
    # Nobody named a sandbox, so containers may stand in for a bubblewrap that does not work.
    finds_its_sandbox: bool = False
    may_use_images: bool = True
    # These are the real clients that a server's workers have. With None, this machine's are used.
    client_versions: dict[str, str] | None = None
    # If a server has this list, a judge that nobody named is taken from it.
    allowed_models: tuple[str, ...] = ()

    @property
    def allowlist(self) -> Allowlist:
        return Allowlist(self.allowed_commands, self.sandbox)

    def working_sandbox(self) -> Sandbox:
        """Containers are slower, and see none of this machine's programs, so they come second."""
        container = Sandbox(kind=SandboxKind.CONTAINER)
        is_open = self.finds_its_sandbox and self.sandbox.kind is SandboxKind.BUBBLEWRAP
        if is_open and why_unavailable(Sandbox()) and not why_unavailable(container):
            return container
        return container if self.sandbox.is_a_container else self.sandbox

    def permits(self, needs: Requirements) -> bool:
        """Say whether a server with these rules may run commands as a plan would."""
        has_containers = self.sandbox.is_a_container or self.finds_its_sandbox
        return needs.commands <= set(self.allowed_commands) and all(
            each.is_confined
            and (has_containers or not each.is_a_container)
            and each.toolchain in ("", self.sandbox.toolchain)
            for each in needs.sandboxes
        )
