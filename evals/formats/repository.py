"""Where in a repository its skills and their suites are."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from evals.formats.bundle import Bundle
from evals.formats.findings import input_error
from evals.formats.intake import is_ignored, leaves_its_folder, tidy_path
from evals.formats.layout import CONFIG_FILE, looks_like_trigger_set
from evals.formats.limits import MAX_DOCUMENT_BYTES, MAX_SKILLS
from evals.formats.skill import Skill
from evals.formats.suite import Suite, own_suite, read_suite
from evals.formats.trigger_set import own_trigger_set


@dataclass(frozen=True)
class Repository:
    root: Path
    # From the config file: a skill's name or folder, and its suite, both relative to the root.
    suites: Mapping[str, str] = field(default_factory=dict)

    def relative(self, folder: Path) -> str:
        return Path(os.path.relpath(folder.resolve(), self.root.resolve())).as_posix()

    def skill_folders(self, under: Path) -> list[Path]:
        """A SKILL.md inside a skill or a suite is one of its files, and no skill."""
        found = []
        for folder, children, files in os.walk(under):
            names = {name.lower() for name in files}
            if "skill.md" in names:
                found.append(Path(folder))
            is_suite = Path(folder) != under and bool(names & {"criteria.json", "evals.json"})
            is_leaf = is_suite or "skill.md" in names
            children[:] = [] if is_leaf else sorted(c for c in children if not is_ignored(c))
            if len(found) > MAX_SKILLS:
                problem = f"there are more than {MAX_SKILLS:,} skills here"
                raise input_error(str(under), problem, "Give one of its folders")
        return found

    def suite_of(self, skill: Skill, folder: Path, bundle: Bundle) -> Suite | None:
        """The one that the config file names, else its own, else one in an evals/ above it."""
        place = self._mapped(skill, folder)
        if place is None and (own := own_suite(bundle)):
            return own
        if place:
            return read_suite(Bundle.from_path(place), bundle)
        if (place := self._beside(skill, folder)) is None:
            return None
        beside = Bundle.from_path(place)
        has_only_queries = all(looks_like_trigger_set(*file) for file in beside.files.items())
        return None if has_only_queries else read_suite(beside, bundle)

    def trigger_set_of(self, skill: Skill, folder: Path, bundle: Bundle) -> Bundle | None:
        """Its own, else the one beside a suite that lives elsewhere."""
        if own := own_trigger_set(bundle):
            return own
        place = self._mapped(skill, folder) or self._beside(skill, folder)
        if place and (place.is_dir() or place.parent.name == "evals"):
            return own_trigger_set(Bundle.from_path(place if place.is_dir() else place.parent))
        return None

    def _mapped(self, skill: Skill, folder: Path) -> Path | None:
        by_key = {tidy_path(key): path for key, path in self.suites.items()}
        if (path := by_key.get(self.relative(folder)) or by_key.get(skill.name)) is None:
            return None
        if leaves_its_folder(tidy_path(path)) or not self._holds(self.root / tidy_path(path)):
            problem = f"the suite of {skill.name} lies outside this file's folder"
            raise input_error(str(self.root / CONFIG_FILE), problem, "Give a path inside it")
        return self.root / tidy_path(path)

    def _beside(self, skill: Skill, folder: Path) -> Path | None:
        folder = self.root / self.relative(folder)
        for parent in filter(self._holds, folder.parents):
            named, shared = parent / "evals" / folder.resolve().name, parent / "evals/evals.json"
            if named.is_dir() and named != folder and self._holds(named):
                return named
            is_there = shared.is_file() and self._holds(shared)
            if is_there and f'"{skill.name}"'.encode() in _declared_name(shared):
                return shared
        return None

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root.resolve())


def _declared_name(evals_file: Path) -> bytes:
    """Not parsed: a broken suite must be found too, so that its fault is reported."""
    with evals_file.open("rb") as file:
        declared = re.search(rb'"skill_name"\s*:\s*("[^"]*")', file.read(MAX_DOCUMENT_BYTES))
    return declared[1] if declared else b""
