"""A real client is given skills and a query, and is stopped once it has chosen among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from evals.clients.setup import ClientSetup
from evals.documents import stable_hash
from evals.providers.errors import ProviderError
from evals.providers.messages import Request
from evals.runners import loading
from evals.runners.arm import folder_names
from evals.runners.caller import ModelCaller
from evals.runners.clients.session import Session
from evals.runners.counterparts.scene import Scene
from evals.runners.limits import Limits
from evals.workspace.host_folder import HostFolder
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.tasks import Task

# A model may look around for long before it loads a skill, changes a file or answers.
CALLS_TO_CHOOSE = 12


def choice_of(
    setup: ClientSetup,
    sandbox: Sandbox,
    listings: Mapping[str, str],
    paths: Mapping[str, Sequence[str]],
    query: Request,
    caller: ModelCaller,
) -> tuple[str, ...]:
    """Give the names of the skills that it loads, of those whose descriptions are given.

    Each is installed with a mark for a body, so nothing that a skill says is carried out.
    """
    folders = dict(zip(listings, folder_names(listings), strict=True))
    files = {
        f"{folder}/SKILL.md": _skill_file(folder, listings[name], paths.get(name, ()))
        for name, folder in folders.items()
    }
    bodies = {name: _body(folder) for name, folder in folders.items()}
    with open_workspace(WorkspaceSpec(sandbox, is_a_repository=True), files) as workspace:
        assert isinstance(workspace, HostFolder)
        watcher = _Watcher(bodies, workspace.root, waits_for_a_listing=bool(paths))
        limits = Limits(max_turns=CALLS_TO_CHOOSE)
        session = Session(
            setup,
            limits,
            query,
            caller,
            watcher.has_seen_a_choice,
            Scene(Task(id="query", turns=())),
        )
        prompt = setup.client.as_plain_text(query.messages[0].text)
        log, interruption = session.run(prompt, workspace)
    # A reply that was cut off while it answered has chosen to do without.
    has_answered = (interruption and interruption.text) or (log.is_cut_off and log.text)
    if interruption and interruption.limit_met and not has_answered:
        raise ProviderError(f"it was stopped before it chose, at {interruption.limit_met}")
    return tuple(watcher.loaded)


@dataclass
class _Watcher:
    bodies: Mapping[str, str]
    # It starts empty. A client may keep hidden files of its own there.
    folder: Path
    # The first file that it makes may bring a skill with `paths` into its list.
    waits_for_a_listing: bool
    loaded: list[str] = field(default_factory=list)

    def has_seen_a_choice(self, request: Request) -> bool:
        self.loaded = [name for name, body in self.bodies.items() if loading.shows(request, [body])]
        has_begun = any(self.folder.glob("[!.]*"))
        if has_begun and self.waits_for_a_listing:
            has_begun = self.waits_for_a_listing = False
        return bool(self.loaded or has_begun)


def _body(folder: str) -> str:
    return stable_hash(folder)


def _skill_file(folder: str, description: str, paths: Sequence[str]) -> bytes:
    fields: dict[str, object] = {"name": folder, "description": description}
    if paths:
        fields["paths"] = list(paths)
    frontmatter = yaml.safe_dump(fields, allow_unicode=True, width=len(description) + 100)
    return f"---\n{frontmatter}---\n{_body(folder)}\n".encode()
