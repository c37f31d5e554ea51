"""A spec says what a workspace starts with and how it is confined. Both arms share one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from evals.workspace.toolchain import Toolchain
from judges.tasks import ContainerSettings, Environment
from judges.values import Value


class SandboxKind(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    CONTAINER = "container"
    # This is the command line's explicit opt-out.
    NONE = "none"


class Sandbox(Value):
    """A sandbox confines commands, and decides which programs they find. A run's plan stores it."""

    kind: SandboxKind = SandboxKind.BUBBLEWRAP
    # This is the absolute path of a folder with a `bin`, such as a virtual environment.
    toolchain: str = ""
    # A task's own image is used in a container, whatever the kind.
    image: str = ""

    @property
    def is_confined(self) -> bool:
        return self.kind is not SandboxKind.NONE

    @property
    def is_a_container(self) -> bool:
        return self.kind is SandboxKind.CONTAINER

    @property
    def programs(self) -> Toolchain:
        return Toolchain.at(Path(self.toolchain)) if self.toolchain else Toolchain()

    def inside(self, environment: Environment | None) -> "Sandbox":
        return Sandbox(kind=self.kind, image=environment.reference) if environment else self


@dataclass(frozen=True)
class WorkspaceSpec:
    sandbox: Sandbox
    files: Mapping[str, bytes] = field(default_factory=dict)
    # The starting files are then the first commit.
    is_a_repository: bool = False
    # With these, one container lasts for the whole answer, and any of its files may change.
    persistent: ContainerSettings | None = None
    # One of skilleval's own programs brings this, in place of the sandbox's toolchain.
    own_toolchain: Toolchain | None = None
    # It starts as a copy of this kept state, in place of `files`.
    state: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    # A proxy lets commands, and hidden tests, reach these. With None there is no proxy to ask.
    hosts: tuple[str, ...] | None = None
    hosts_for_tests: tuple[str, ...] | None = None
    # Only then can a command install anything outside the workspace.
    is_being_set_up: bool = False

    @property
    def toolchain(self) -> Toolchain:
        return self.own_toolchain or self.sandbox.programs
