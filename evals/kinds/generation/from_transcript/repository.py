"""Finds the commit that a conversation began at, where a suite is allowed to name it."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from evals.formats.findings import InputError
from evals.formats.repository.revisions import commit_of
from evals.formats.repository.sources import SourceError, revision_at, top_above
from evals.formats.suites.tasks.starting import permitted_repository
from evals.formats.transcripts.session import Json, Session

_COMMIT = re.compile(r"[0-9a-f]{7,40}")
# A name or a password before the host means a private repository, which no run can fetch.
_PUBLIC_URL = re.compile(r"https://([A-Za-z0-9.-]+)/[\w./~-]+")


class Start(NamedTuple):
    # The conversation's paths begin with this folder.
    top: str
    fields: Json
    warning: str = ""


def start_of(session: Session, suite_folder: Path) -> Start:
    commit = session.commit
    if not _COMMIT.fullmatch(commit):
        return Start(session.folder, {}, "It names no commit, so its task has no repository.")
    for top in _clones(session, suite_folder.resolve()):
        with suppress(InputError, SourceError):
            return _in_a_clone(session, top, suite_folder.resolve())
    if url := _PUBLIC_URL.fullmatch(session.remote):
        warning = (
            f"No clone here has its commit, so its task names {url[0]}. That must be public, and "
            f"a run needs --allow-host {url[1]}."
        )
        return Start(session.folder, {"repository": {"url": url[0], "ref": commit}}, warning)
    warning = (
        f"No clone here has its commit {commit[:12]}, so its task lacks the repository. Run this "
        "in a clone that has it, or in a folder that holds the original."
    )
    lacks = [f"its repository, at the commit {commit[:12]}"]
    return Start(session.folder, {"not_honoured": lacks}, warning)


def _clones(session: Session, suite_folder: Path) -> list[Path]:
    """A colleague's transcript names a folder of their machine, so the one here is tried too."""
    clones = []
    for folder in (Path(session.folder), suite_folder, Path(Path(session.folder).name)):
        with suppress(OSError, ValueError, SourceError):
            if top := top_above(folder.resolve()):
                clones.append(permitted_repository(top, suite_folder))
    return list(dict.fromkeys(clones))


def _in_a_clone(session: Session, top: Path, suite_folder: Path) -> Start:
    commit = commit_of(top, session.commit)
    # A suite that names a repository which cannot be copied would not load at all.
    revision_at(top, commit)
    fields: Json = {"repository": {"path": os.path.relpath(top, suite_folder), "ref": commit}}
    warning = "It began with uncommitted changes. Give those that matter under `files`."
    warning *= session.had_uncommitted_changes
    if top not in Path(session.folder).parents:
        return Start(session.folder, fields, warning)
    fields["context"] = f"The user is in the folder {Path(session.folder).relative_to(top)}."
    return Start(str(top), fields, warning)
