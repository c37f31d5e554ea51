"""A run that a real client answers keeps which one it is, and what that client may do."""

from typing import Self

from evals.providers.errors import FatalError
from evals.runners.clients.installation import (
    Installation,
    install_command,
    installation_of,
)
from evals.runners.clients.interface import Client
from evals.runners.clients.table import CLIENTS
from evals.runners.rules import SHELL, Rules
from judges.tasks import Environment
from judges.values import Text, Value

# Subagents' calls count too, so a client gets more turns than our agent does.
MOST_CALLS = 100
# A client writes whole files in one reply, and its thinking counts too.
DEFAULT_MAX_TOKENS = 32_000


class ClientSetup(Value):
    name: str
    version: Text
    rules: Rules
    # This stands for what was installed in the toolchain when the run was planned.
    toolchain_hash: str = ""

    @classmethod
    def create(cls, name: str, rules: Rules) -> Self:
        """Raise FatalError, with the fix, if nothing could run that client."""
        client = CLIENTS[name]
        if not rules.sandboxed:
            raise FatalError(f"{client.title} runs only in the sandbox. Drop --no-sandbox.")
        if rules.client_versions is None:
            if why := rules.host.why_unable_to_host():
                raise FatalError(f"{client.title} runs only in the sandbox. {why}")
            version = installation_of(client, in_containers=rules.in_containers).version
        elif not (version := rules.client_versions.get(name, "")):
            raise FatalError(
                f"This server cannot run {client.title}. An administrator must allow real clients "
                f"under Rules, and install it on a worker with: {install_command(client)}"
            )
        return cls(
            name=name,
            version=version,
            rules=Rules(
                allowed_commands=(SHELL,),
                max_turns=MOST_CALLS,
                max_seconds=rules.max_seconds,
                toolchain=rules.as_stored.toolchain,
                in_containers=rules.in_containers,
            ),
            toolchain_hash=rules.sandbox.toolchain.contents_hash(),
        )

    def inside(self, environment: Environment | None) -> Self:
        return self.model_copy(
            update={"rules": self.rules.inside(environment), "toolchain_hash": ""}
        )

    def __str__(self) -> str:
        return f"{self.client.title} {self.version}"

    @property
    def client(self) -> Client:
        return CLIENTS[self.name]

    def installation(self) -> Installation:
        """A run is never finished by another version than the one that began it."""
        found = installation_of(self.client, in_containers=self.rules.in_containers)
        if found.version != self.version:
            raise FatalError(
                f"This run began with {self}, and {found.version} is installed now. Start a new "
                f"run, or resume this one after: {install_command(self.client, self.version)}"
            )
        return found
