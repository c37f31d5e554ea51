"""A recipe is all that decides a starting state, and makes it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from evals.providers.errors import ProviderError
from evals.workspace import git
from evals.workspace.folders import (
    INSTALLED_FOLDER,
    SCRATCH_FOLDER,
    list_folder,
    move_folder,
    remove,
)
from evals.workspace.host_folder import HostFolder
from evals.workspace.network.hosts import how_to_allow
from evals.workspace.opening import open_workspace
from evals.workspace.processes import CommandResult
from evals.workspace.spec import WorkspaceSpec
from evals.workspace.starting.history import add_folder, check_out
from judges.tasks import Revision
from judges.values import Value, printable

SECONDS_FOR_A_COMMAND = 1800
CHARACTERS_OF_LOG = 3000


class SetupError(ProviderError):
    pass


class Recipe(Value):
    repository: Revision | None
    folders: dict[str, str]
    # By commit, these paths are left out.
    withheld: dict[str, tuple[str, ...]]
    # These are the starting files' digests.
    files: dict[str, str]
    setup: tuple[str, ...]

    def make(self, state: Path, spec: WorkspaceSpec, files: Mapping[str, bytes]) -> int:
        """Fill the folder of the state, and give its size."""
        with open_workspace(replace(spec, is_being_set_up=bool(self.setup))) as workspace:
            assert isinstance(workspace, HostFolder)
            self._lay_out(workspace, files)
            for command in self.setup:
                words = ["bash", "-o", "pipefail", "-c", "--", command]
                result = workspace.run(words, SECONDS_FOR_A_COMMAND)
                if result.exit_code or result.limit_met or workspace.limit_met:
                    raise SetupError(_failure(command, result, workspace))
            remove(workspace.home / SCRATCH_FOLDER)
            workspace.hand_over()
            size = 1
            for folder in filter(Path.exists, (workspace.root, workspace.home / INSTALLED_FOLDER)):
                entries, limit_met = list_folder(folder, unlock=True)
                if limit_met:
                    raise SetupError(f"its starting state exceeds {limit_met}")
                size += sum(each.st_blocks * 512 for each in entries.values())
                move_folder(folder, state / folder.name)
        return size

    def _lay_out(self, workspace: HostFolder, files: Mapping[str, bytes]) -> None:
        """Files that are given beside a repository are uncommitted changes to it."""
        root, repository = workspace.root, self.repository
        if repository:
            check_out(root, repository, self.withheld[repository.commit])
        for path, commit in sorted(self.folders.items()):
            add_folder(root, path, commit, self.withheld[commit])
        workspace.put(files)
        if not repository:
            git.start_repository(root, packed=True)


def _failure(command: str, result: CommandResult, workspace: HostFolder) -> str:
    limit = result.limit_met or workspace.limit_met
    ending = f"was stopped at the limit of {limit}" if limit else f"exited with {result.exit_code}"
    refused = ""
    if hosts := workspace.refused_hosts:
        refused = f" It was refused {', '.join(sorted(hosts))}. {how_to_allow(hosts)}"
    log = printable(result.text[-CHARACTERS_OF_LOG:]).strip() or "(nothing)"
    return f"its set-up failed: `{printable(command)}` {ending}.{refused} Its log ends:\n{log}"
