"""The files that an answer made. An agent chose their names and their contents."""

import os
from dataclasses import dataclass
from urllib.parse import quote

from evals.evidence.answer import Answer, Rendering
from evals.workspace.changes import FileState, is_work
from judges.values import storable


@dataclass(frozen=True)
class MadeFile:
    # An address names it by this place among its answer's files, since its path may not be text.
    number: int
    path: str
    state: FileState
    rendering: Rendering | None

    @property
    def content(self) -> bytes | None:
        return self.state.data if self.state.is_plain else None

    @property
    def problem(self) -> str:
        """Why it cannot be downloaded, or else why some of it cannot be shown."""
        if self.state.is_plain:
            return self.rendering.problem if self.rendering else ""
        described = legible(os.fsdecode(self.state.data))
        return f"a link to {described}" if self.state.kind == "link" else described


def made_files(answer: Answer) -> list[MadeFile]:
    """Give the files that it made or changed, without git's records and caches."""
    # Two names that are not UTF-8 may be stored alike, so each rendering is handed out once.
    renderings: dict[str, list[Rendering]] = {}
    for each in answer.renderings:
        renderings.setdefault(each.path, []).append(each)
    files: list[MadeFile] = []
    for change in answer.changes:
        path, state = change.path, change.entry
        if state and state.kind != "folder" and is_work(path):
            waiting = renderings.get(storable(path))
            rendering = waiting.pop(0) if waiting else None
            files.append(MadeFile(len(files), legible(path), state, rendering))
    return files


def legible(name: str) -> str:
    """Write what cannot be printed, such as a line break or a byte that is not UTF-8, as %XX."""
    return "".join(
        each if each.isprintable() else quote(each, errors="surrogateescape") for each in name
    )
