"""The table of sandboxes, and the one way to open a workspace."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from evals.providers.errors import ProviderError
from evals.workspace.bubblewrap.workspace import Bubblewrap
from evals.workspace.container.persistent import PersistentContainer
from evals.workspace.container.workspace import Container
from evals.workspace.folders import fill, folders_in, temporary_home
from evals.workspace.interface import Workspace
from evals.workspace.spec import Sandbox, SandboxKind, WorkspaceSpec
from evals.workspace.unconfined import Unconfined

WORKSPACES: dict[SandboxKind, type[Workspace]] = {
    SandboxKind.BUBBLEWRAP: Bubblewrap,
    SandboxKind.CONTAINER: Container,
    SandboxKind.NONE: Unconfined,
}


@contextmanager
def open_workspace(
    spec: WorkspaceSpec,
    skill_files: Mapping[str, bytes] | None = None,
    skill_folders: Mapping[str, str] | None = None,
) -> Iterator[Workspace]:
    """A fault of the machine, such as a full disk, is raised so that it is never scored."""
    kind = PersistentContainer if spec.persistent else _type_for(spec.sandbox)
    try:
        with temporary_home() as home:
            fill(folders_in(home)[1], skill_files or {})
            with closing(kind(spec, home, skill_folders or {})) as workspace:
                yield workspace
    except OSError as error:
        raise ProviderError(f"The workspace failed: {error.strerror or error}.") from error


def why_unavailable(sandbox: Sandbox) -> str:
    return _type_for(sandbox).why_unavailable(sandbox.programs)


def why_unable_to_host(sandbox: Sandbox) -> str:
    return _type_for(sandbox).why_unable_to_host(sandbox.programs)


def _type_for(sandbox: Sandbox) -> type[Workspace]:
    return Container if sandbox.image else WORKSPACES[sandbox.kind]
