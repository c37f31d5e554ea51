"""A real client is given skills and a query here, and is stopped once it has chosen among them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import yaml

from evals.documents import stable_hash
from evals.providers.errors import ProviderError
from evals.providers.messages import Request
from evals.runners.agent.workspace import new_workspace
from evals.runners.clients import loading
from evals.runners.clients.session import Session
from evals.runners.clients.setup import ClientSetup
from evals.runners.interface import ModelCaller
from evals.runners.prompts import folder_names

# A model may look around before it chooses. One that has not chosen by then is at work without.
CALLS_TO_CHOOSE = 3


def choice_of(
    setup: ClientSetup, listings: Mapping[str, str], query: Request, caller: ModelCaller
) -> tuple[str, ...]:
    """Give the names of the skills that it loads, of those whose descriptions are given.

    Each is installed with a mark for a body, so nothing that a skill says is carried out.
    """
    folders = dict(zip(listings, folder_names(listings), strict=True))
    files = {
        f"{folder}/SKILL.md": _skill_file(folder, listings[name])
        for name, folder in folders.items()
    }
    watcher = _Watcher({name: _body(folder) for name, folder in folders.items()})
    rules = setup.rules.model_copy(update={"max_turns": CALLS_TO_CHOOSE})
    brief = setup.model_copy(update={"rules": rules})
    session = Session(brief, query, caller, watcher.has_seen_a_choice)
    with new_workspace({}, files) as workspace:
        prompt = setup.client.as_plain_text(query.messages[0].text)
        log, interruption = session.run(prompt, workspace)
    if interruption and interruption.limit_met and not (log.transcript or interruption.text):
        raise ProviderError(f"it was cut off before it chose, at {interruption.limit_met}")
    return tuple(watcher.loaded)


@dataclass
class _Watcher:
    bodies: Mapping[str, str]
    loaded: list[str] = field(default_factory=list)

    def has_seen_a_choice(self, request: Request) -> bool:
        self.loaded = [name for name, body in self.bodies.items() if loading.shows(request, [body])]
        return bool(self.loaded)


def _body(folder: str) -> str:
    return stable_hash(folder)


def _skill_file(folder: str, description: str) -> bytes:
    fields = {"name": folder, "description": description}
    frontmatter = yaml.safe_dump(fields, allow_unicode=True, width=len(description) + 100)
    return f"---\n{frontmatter}---\n{_body(folder)}\n".encode()
