"""A run that a real client answers keeps which one it is, and in which version."""

from collections.abc import Mapping
from typing import Self

from evals.clients.installation import Installation, install_command, installation_of
from evals.clients.interface import Client
from evals.clients.table import CLIENTS
from evals.providers.errors import FatalError
from evals.workspace.opening import why_unable_to_host
from evals.workspace.spec import Sandbox
from judges.values import Text, Value

# A client writes whole files in one reply, and its thinking counts too.
DEFAULT_MAX_TOKENS = 32_000


class ClientSetup(Value):
    name: str
    version: Text

    @classmethod
    def create(cls, name: str, sandbox: Sandbox, on_workers: Mapping[str, str] | None) -> Self:
        """Raise FatalError, with the fix, if nothing could run that client.

        `on_workers` are the versions that a server's workers have. None stands for this machine.
        """
        client = CLIENTS[name]
        if not sandbox.is_confined:
            raise FatalError(f"{client.title} runs only in the sandbox. Drop --no-sandbox.")
        if on_workers is None:
            if why := why_unable_to_host(sandbox):
                raise FatalError(f"{client.title} runs only in the sandbox. {why}")
            return cls(name=name, version=installation_of(client, sandbox.kind).version)
        if name not in on_workers:
            raise FatalError(
                f"This server cannot run {client.title}. An administrator must allow real clients "
                f"under Rules, and install it on a worker with: {install_command(client)}"
            )
        return cls(name=name, version=on_workers[name])

    def __str__(self) -> str:
        return f"{self.client.title} {self.version}"

    @property
    def client(self) -> Client:
        return CLIENTS[self.name]

    def installation(self, sandbox: Sandbox) -> Installation:
        """A run is never finished by another version than the one that began it."""
        found = installation_of(self.client, sandbox.kind)
        if found.version != self.version:
            raise FatalError(
                f"This run began with {self}, and {found.version} is installed now. Start a new "
                f"run, or resume this one after: {install_command(self.client, self.version)}"
            )
        return found
