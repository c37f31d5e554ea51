"""A step may need a real client, or containers. Each worker says what it has."""

import re
from collections.abc import Sequence

from django.conf import settings

from evals.clients.installation import installed_versions
from evals.models import Policy, WorkerProcess
from evals.plans.blind_spots import BlindSpot
from evals.plans.plan import Plan
from evals.plans.rules import Rules
from evals.workspace.container.engine import why_no_engine
from evals.workspace.opening import why_unavailable
from evals.workspace.spec import Sandbox, SandboxKind
from judges.values import Text, Value

CONTAINERS = "containers"


class Abilities(Value):
    # This gives the version of each real client.
    clients: dict[str, Text] = {}
    has_containers: bool = False
    # This says why it can run no command.
    sandbox_problem: Text = ""

    @classmethod
    def of_this_worker(cls, policy: Policy) -> "Abilities":
        """It looks only for what the server's rules would let it use."""
        rules = server_sandbox()
        runs_any = policy.allows_clients or policy.allows_hidden_tests or policy.allowed_commands
        sandbox = rules.working_sandbox() if runs_any else rules.sandbox
        wants_containers = sandbox.is_a_container or policy.allows_images or policy.allows_builds
        return cls(
            clients=installed_versions(sandbox.kind) if policy.allows_clients else {},
            has_containers=wants_containers and not why_no_engine(),
            sandbox_problem=why_unavailable(sandbox),
        )

    @property
    def needs_met(self) -> list[str]:
        clients = ["", *(f"{name} {version}" for name, version in self.clients.items())]
        with_containers = [_joined(each, CONTAINERS) for each in clients if self.has_containers]
        return [*clients, *with_containers]


def needs_of(plan: Plan) -> str:
    """A step is matched with a worker by this."""
    client = f"{plan.client.name} {plan.client.version}" if plan.client else ""
    return _joined(client, CONTAINERS if plan.requirements.containers else "")


def server_sandbox() -> Rules:
    """A team's pages cannot look at its workers' machines, so there nothing is chosen by itself."""
    kind = SandboxKind(settings.SANDBOX or SandboxKind.BUBBLEWRAP)
    return Rules(
        sandbox=Sandbox(kind=kind, toolchain=settings.TOOLCHAIN),
        finds_its_sandbox=not (settings.SANDBOX or settings.IS_TEAM),
    )


def of_living_workers() -> list[Abilities]:
    rows = WorkerProcess.living().values_list("abilities", flat=True)
    return [Abilities.model_validate(each) for each in rows]


def clients_of_workers() -> dict[str, str]:
    """Give the newest version of each real client that a living worker has."""
    found = (each for worker in of_living_workers() for each in worker.clients.items())
    return dict(sorted(found, key=lambda each: [int(n) for n in re.findall(r"\d+", each[1])]))


def sandbox_blind_spots(plan: Plan, *, is_for_the_server: bool) -> Sequence[BlindSpot]:
    """Ask whichever machines would run its commands."""
    if is_for_the_server and settings.IS_TEAM:
        why = max((each.sandbox_problem for each in of_living_workers()), default="")
    else:
        why = plan.requirements.why_no_sandbox()
    return plan.blind_spots_without_a_sandbox(why) if why else ()


def _joined(*needs: str) -> str:
    return ", ".join(filter(None, needs))
