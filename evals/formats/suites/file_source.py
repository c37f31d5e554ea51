"""A source is a folder in which a suite's files are looked for."""

import bisect
import posixpath
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from evals.formats.files import layout
from evals.formats.files.location import Location
from evals.formats.files.text import as_text
from evals.formats.limits import MAX_SKILL_MD_BYTES
from evals.formats.skills.mentions import named_paths

# This folder holds the files that a suite names, so that it reads the same without its skill.
STORE = "starting-files"
# This folder holds the files that are written out in the suite itself.
INLINE_STORE = "inline-files"


def skill_parts(files: Mapping[str, bytes]) -> set[str]:
    """A skill is made of SKILL.md, the specification's folders and what the body names.

    Any other file in its folder may be a fixture.
    """
    main = layout.find(files, "SKILL.md")
    if main is None:
        return set()
    body = as_text(files[main][:MAX_SKILL_MD_BYTES]) or ""
    outside_evals = {path for path in files if not layout.is_usual_answer_key(path)}
    in_folders = (path for path in files if layout.is_inside(path, layout.SKILL_FOLDERS))
    return {main, *in_folders, *named_paths(body, "", outside_evals)}


@dataclass
class Source:
    files: Mapping[str, bytes]
    # This is the path of the suite's own file, if it is in the folder.
    main: str = ""
    used: set[str] = field(default_factory=set)
    # Tasks take their files from these folders.
    task_folders: set[str] = field(default_factory=set)
    # No arm may see these: they are hidden tests, or files that hold a task's checks.
    hidden: set[str] = field(default_factory=set)
    location: Location | None = None
    # The suite's own file has this name on disk.
    main_name: str = ""
    large_folders: Collection[str] = ()

    @property
    def secrets(self) -> set[str]:
        return {*self.hidden, *self.answer_keys}

    def large_folder(self, path: str) -> Path | None:
        places = (each for each in self.places_of(path) if each in self.large_folders)
        return next((self.location.folder / each for each in places if self.location), None)

    def find(self, path: str) -> dict[str, str]:
        """Find the file or the folder `path`, and map each workspace path to its own path."""
        return next(filter(None, (self._at(place, path) for place in self.places_of(path))), {})

    def places_of(self, path: str) -> tuple[str, ...]:
        """Give the places where a path that the suite names is looked for, in order."""
        folder = posixpath.dirname(self.main)
        return (
            posixpath.join(folder, STORE, path),
            posixpath.join(folder, path),
            path,
            f"evals/{path}",
            posixpath.join(folder, path.removeprefix("evals/")),
        )

    def beside(self, path: str) -> dict[str, str]:
        """Map the files in the folder of `path` from their paths within it to their own."""
        if not (folder := posixpath.dirname(path)):
            return {inner: inner for inner in self._paths}
        return {name.removeprefix("/"): inner for name, inner in self._at(folder, "").items()}

    def inputs_beside(self, path: str) -> list[str]:
        """Give the files in the folder of `path` that are neither the skill nor answers."""
        self.task_folders.add(posixpath.dirname(path))
        withheld = {*self.skill_files, *self.answer_keys}
        return [name for name, inner in self.beside(path).items() if inner not in withheld]

    def _at(self, place: str, path: str) -> dict[str, str]:
        if place in self.files:
            return {path: place}
        # "0" is the character after "/".
        start, end = (bisect.bisect_left(self._paths, place + mark) for mark in "/0")
        return {path + inner[len(place) :]: inner for inner in self._paths[start:end]}

    @cached_property
    def answer_keys(self) -> Collection[str]:
        """These hold this suite's answers. A suite that lies deeper down is a fixture."""
        own = self.files.get(self.main)
        copies = {path for path, data in self.files.items() if data == own}
        usual = {path for path in self.files if path.lower() in layout.SUITE_FILES}
        near = {"", "evals", posixpath.dirname(self.main)}
        results = layout.results_folders(self.files)
        strays = {
            path
            for path in layout.stray_answer_keys(self.files)
            if posixpath.dirname(path) in near or layout.is_inside(path, results)
        }
        return copies | usual | strays

    @cached_property
    def skill_files(self) -> Collection[str]:
        return skill_parts(self.files)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self.files)
