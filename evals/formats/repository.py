"""This module finds the skills of a repository, and the suite of each."""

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
    # The config file maps a skill's name or folder to its suite. Paths are relative to the root.
    suites: Mapping[str, str] = field(default_factory=dict)

    def relative(self, folder: Path) -> str:
        return Path(os.path.relpath(folder.resolve(), self.root.resolve())).as_posix()

    def skill_folders(self, under: Path) -> list[Path]:
        """Find the skills' folders. A SKILL.md inside a skill or a suite does not count."""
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
        """Give the suite that the config file names, else the skill's own, else one above it.

        A suite above a skill is in the evals/ of one of its parent folders.
        """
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
        """Give the skill's own trigger set, or else the one beside its suite."""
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
            named = parent / "evals" / folder.resolve().name
            shared = parent / "evals/evals.json"
            if named.is_dir() and named != folder and self._holds(named):
                return named
            is_there = shared.is_file() and self._holds(shared)
            if is_there and f'"{skill.name}"'.encode() in _declared_name(shared):
                return shared
        return None

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root.resolve())


def _declared_name(evals_file: Path) -> bytes:
    """Search for the `skill_name` without parsing, so that a broken suite is found and reported."""
    with evals_file.open("rb") as file:
        declared = re.search(rb'"skill_name"\s*:\s*("[^"]*")', file.read(MAX_DOCUMENT_BYTES))
    return declared[1] if declared else b""
