"""This module finds an evals.json case's starting files, leaving out the skill and answers."""

import bisect
import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from evals.formats import layout
from evals.formats.findings import Findings, InputError
from evals.formats.intake import tidy_path
from evals.formats.json_document import parse_json
from evals.formats.limits import MAX_SKILL_MD_BYTES, MAX_STARTING_FILES
from evals.formats.mentions import named_paths as paths_in_body
from evals.formats.text import as_text, read_text

# A suite keeps its starting files here, so that it reads the same with no skill beside it.
STORE = "starting-files"

# This holds the `Task.files` for one entry, and the problem and its fix if there is one.
Taken = tuple[dict[str, str], tuple[str, str] | None]
_IS_THE_SKILL = (
    "would hand the baseline the skill, so it is left out",
    "Remove it from `files`; keep input files under evals/files/",
)
_HOLDS_ANSWERS = (
    "holds answers, so those are left out",
    "Name only the files that the task starts with",
)
_IS_MISSING = (
    "was not found, so the task starts without it",
    "Correct the path, or give the folder that holds both the suite and its files",
)


def workspace_path(entry: str) -> str:
    """Give the path at which the agent finds the file: as written, but inside the workspace."""
    return re.sub(r"^(\.\.(/|$)|/)+", "", posixpath.normpath(tidy_path(entry)))


def named_paths(data: bytes) -> list[str]:
    """Give every path under a `files` key. Invalid JSON gives none, and is reported later."""
    try:
        document = parse_json(read_text(data, ""), "", Findings())
    except InputError:
        return []
    values = (document.at(place) for place in document.lines if "files" in place[-2:])
    entries = [value for value in values if isinstance(value, str)]
    paths = map(workspace_path, entries[:MAX_STARTING_FILES])
    return [path for path in dict.fromkeys(paths) if path not in ("", ".")]


@dataclass
class Source:
    """A folder in which to look for starting files."""

    files: Mapping[str, bytes]
    # This is the path of the suite's own file, if it is in the folder.
    main: str = ""

    def find(self, path: str) -> dict[str, str]:
        """Find the file or the folder `path`, and map each workspace path to its path here."""
        beside = posixpath.dirname(self.main)
        places = (
            posixpath.join(beside, STORE, path),
            posixpath.join(beside, path),
            path,
            f"evals/{path}",
            posixpath.join(beside, path.removeprefix("evals/")),
        )
        for place in places:
            if place in self.files:
                return {path: place}
            # "0" is the character after "/".
            start, end = (bisect.bisect_left(self._paths, place + mark) for mark in "/0")
            if start < end:
                return {path + inner[len(place) :]: inner for inner in self._paths[start:end]}
        return {}

    @cached_property
    def answer_keys(self) -> Collection[str]:
        usual = {path for path in self.files if path.lower() in layout.SUITE_FILES}
        return {self.main, *usual, *layout.stray_answer_keys(self.files)}

    @cached_property
    def skill_files(self) -> Collection[str]:
        """The skill's files are SKILL.md, the specification's folders and what the body names.

        All the others are fixtures.
        """
        main = layout.find(self.files, "SKILL.md")
        if main is None:
            return ()
        body = as_text(self.files[main][:MAX_SKILL_MD_BYTES]) or ""
        outside_evals = {path for path in self.files if not layout.is_usual_answer_key(path)}
        in_folders = (path for path in self.files if layout.is_inside(path, layout.SKILL_FOLDERS))
        return {main, *in_folders, *paths_in_body(body, "", outside_evals)}

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self.files)


@dataclass
class StartingFiles:
    sources: list[Source]
    stored: dict[str, bytes] = field(default_factory=dict)
    _taken: dict[str, Taken] = field(default_factory=dict)

    def take(self, entry: str) -> Taken:
        """Store the file or folder that `entry` names."""
        path = workspace_path(entry)
        if path not in self._taken:
            self._taken[path] = self._take(path)
        return self._taken[path]

    def _take(self, path: str) -> Taken:
        source = next((source for source in self.sources if source.find(path)), None)
        if source is None:
            is_skill = path.lower() == "skill.md" or path.startswith("references/")
            return {}, (_IS_THE_SKILL if is_skill else _IS_MISSING)
        taken = {}
        complaint = None
        for name, place in source.find(path).items():
            if place in source.skill_files:
                complaint = _IS_THE_SKILL
            elif place in source.answer_keys:
                complaint = _HOLDS_ANSWERS
            else:
                taken[name] = f"{STORE}/{name}"
                self.stored[taken[name]] = source.files[place]
        return taken, complaint
