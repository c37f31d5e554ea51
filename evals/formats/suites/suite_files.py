"""Gathers the files that a suite names, leaving out the skill and the answers."""

import hashlib
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from pydantic import ValidationError

from evals.formats.files.intake import private_part
from evals.formats.files.text import is_lfs_pointer
from evals.formats.repository.sources import commit_of_folder
from evals.formats.suites.file_source import INLINE_STORE, STORE, Source
from evals.formats.suites.pins import PINS_FILE, Pins


class Fault(Enum):
    MISSING = "missing"
    PRIVATE = "private"
    SKILL = "skill"
    ANSWERS = "answers"
    HIDDEN = "hidden"
    LFS_POINTER = "pointer"


@dataclass(frozen=True)
class Taken:
    # This maps each path in the workspace to its path among the suite's files.
    files: dict[str, str]
    fault: Fault | None = None


@dataclass
class SuiteFiles:
    sources: Sequence[Source]
    stored: dict[str, bytes] = field(default_factory=dict)
    # This counts a file once for each task that has it.
    uses: int = 0
    pins: Pins = field(default_factory=Pins)
    _taken: dict[tuple[str, bool], Taken] = field(default_factory=dict)

    @cached_property
    def given_pins(self) -> Pins:
        """These came with an upload. On disk, the paths themselves say what they stand for."""
        source = self.sources[0]
        given = source.files.get(posixpath.join(posixpath.dirname(source.main), PINS_FILE))
        with suppress(ValidationError):
            return Pins.model_validate_json(given) if given and not source.location else Pins()
        return Pins()

    def is_large(self, path: str) -> bool:
        return path in self.given_pins.folders or any(s.large_folder(path) for s in self.sources)

    def commit_of(self, path: str) -> str:
        if path not in self.pins.folders:
            folder = next(filter(None, (each.large_folder(path) for each in self.sources)), None)
            secrets = {s.location.folder / p for s in self.sources if s.location for p in s.secrets}
            commit = commit_of_folder(folder, secrets) if folder else self.given_pins.folders[path]
            self.pins.folders[path] = commit
        return self.pins.folders[path]

    def take(self, path: str, *, is_hidden: bool = False) -> Taken:
        """Store a file or a folder. Take hidden tests first, so that no folder carries them."""
        key = (path, is_hidden)
        if key not in self._taken:
            self._taken[key] = self._take(path, is_hidden)
        return self._taken[key]

    def write(self, path: str, content: str) -> str:
        """Store a file that the suite spells out, and give its path among the suite's files."""
        data = content.encode()
        extension = posixpath.splitext(path)[1][:10]
        place = f"{INLINE_STORE}/{hashlib.sha256(data).hexdigest()[:16]}{extension}"
        self.stored[place] = data
        return place

    def _take(self, path: str, is_hidden: bool) -> Taken:
        source = next((source for source in self.sources if source.find(path)), None)
        for each in [source] if source else self.sources:
            each.task_folders.update(each.places_of(path))
        if source is None and private_part(path):
            return Taken({}, Fault.PRIVATE)
        if source is None:
            is_skill = path.lower() == "skill.md" or path.startswith("references/")
            return Taken({}, Fault.SKILL if is_skill else Fault.MISSING)
        files = {}
        fault = None
        for name, place in source.find(path).items():
            if place in source.skill_files:
                fault = Fault.SKILL
            elif place in source.answer_keys:
                fault = fault or Fault.ANSWERS
            elif is_lfs_pointer(source.files[place]):
                return Taken({}, Fault.LFS_POINTER)
            elif place in source.hidden and not is_hidden:
                fault = fault or Fault.HIDDEN
            else:
                files[name] = f"{STORE}/{name}"
                self.stored[files[name]] = source.files[place]
                source.used.add(place)
                if is_hidden:
                    source.hidden.add(place)
        return Taken(files, fault)
