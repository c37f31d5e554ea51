"""This module gathers the files that a suite names, leaving out the skill and the answers."""

import hashlib
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum

from evals.formats.file_source import INLINE_STORE, STORE, Source
from evals.formats.text import is_lfs_pointer


class Fault(Enum):
    MISSING = "missing"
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
    takes_lfs_pointers: bool = False
    stored: dict[str, bytes] = field(default_factory=dict)
    # This counts a file once for each task that has it.
    uses: int = 0
    _taken: dict[tuple[str, bool], Taken] = field(default_factory=dict)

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
            elif is_lfs_pointer(source.files[place]) and not self.takes_lfs_pointers:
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
