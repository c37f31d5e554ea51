"""Finds the skills of a repository, and the suite of each."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import is_ignored, leaves_its_folder, tidy_path
from evals.formats.files.layout import (
    CONFIG_FILE,
    SUITE_FILES,
    looks_like_trigger_set,
    results_folders,
    suite_file,
)
from evals.formats.files.location import Location
from evals.formats.findings import input_error
from evals.formats.limits import MAX_DOCUMENT_BYTES, MAX_SKILLS
from evals.formats.skills.instructions import SETTINGS_FOLDER
from evals.formats.skills.kinds import KIND_FILE
from evals.formats.skills.skill import Skill
from evals.formats.suites.file_source import STORE
from evals.formats.suites.other_tools import places
from evals.formats.suites.suite import (
    Suite,
    own_suite,
    own_suite_in_our_formats,
    plugin_suite,
    read_suite,
)
from evals.formats.trigger_set import own_trigger_set


@dataclass(frozen=True)
class Repository:
    root: Path
    # The config file maps a skill's name or folder to its suite. Paths are relative to the root.
    suites: Mapping[str, str] = field(default_factory=dict)
    # A temporary copy stands for another folder, at a commit. An unpacked upload stands for none.
    is_a_copy: bool = False
    copy_of: Location | None = None

    def bundle(self, path: Path) -> Bundle:
        bundle = Bundle.from_path(path)
        if not (self.is_a_copy and bundle.location):
            return bundle
        inside = self.relative(bundle.location.folder)
        return replace(bundle, location=self.copy_of and self.copy_of.inner(inside))

    def relative(self, folder: Path) -> str:
        return Path(os.path.relpath(folder.resolve(), self.root.resolve())).as_posix()

    def skill_folders(self, under: Path) -> list[Path]:
        """Find the skills' folders. A SKILL.md inside a skill or a suite does not count."""
        found = list(islice(self._each_skill(under), MAX_SKILLS + 1))
        if len(found) > MAX_SKILLS:
            problem = f"there are more than {MAX_SKILLS:,} skills here"
            raise input_error(str(under), problem, "Give one of its folders")
        return found

    def real_folder(self, folder: Path) -> Path:
        """Give the folder that a link, or a folder of nothing but links, stands for."""
        target = Path(os.path.realpath(folder))
        if folder.is_dir():
            entries = [each for each in folder.iterdir() if not is_ignored(each.name)]
            if entries and all(each.is_symlink() for each in entries):
                main = Path(os.path.realpath(folder / "SKILL.md"))
                target = main.parent if main.name == "SKILL.md" and main.is_file() else target
        is_elsewhere = folder.is_symlink() or target != folder.resolve()
        return (
            self.root / self.relative(target)
            if is_elsewhere and self._may_enter(target)
            else folder
        )

    def _each_skill(self, under: Path) -> Iterator[Path]:
        """Walk the folders and the links to folders, visiting each real folder once."""
        visited: set[Path] = set()
        waiting = [under]
        while waiting:
            try:
                folder = self.real_folder(waiting.pop())
                if folder.resolve() in visited or (visited and folder.is_symlink()):
                    continue
                entries = sorted(folder.iterdir())
            except OSError:
                continue
            names = {each.name.lower() for each in entries if not each.is_dir()}
            is_suite = bool(visited) and _is_suite(folder, names)
            visited.add(folder.resolve())
            if "skill.md" in names or KIND_FILE in names:
                yield folder
            elif not is_suite:
                waiting += filter(_may_hold_skills, reversed(entries))

    def _may_enter(self, target: Path) -> bool:
        return self.holds(target) and not is_ignored(self.relative(target))

    def suite_of(self, skill: Skill, folder: Path, bundle: Bundle) -> Suite | None:
        """Give the suite that the config file names, else the skill's own, else one above it.

        A suite above a skill is in the evals/ of one of its parent folders. The places that only
        other tools use come last.
        """
        if folder.is_file():
            place = self.suite_of_instructions(folder)
            return read_suite(self.bundle(place)) if place else None
        if place := self._mapped(skill.name, folder):
            return read_suite(self.bundle(place), bundle)
        if own := own_suite_in_our_formats(bundle):
            return own
        if place := self._beside(skill, folder):
            beside = self.bundle(place)
            has_only_queries = all(looks_like_trigger_set(*file) for file in beside.files.items())
            # A plugin may have more cases for the skill than those in the folder of its name.
            has_only_cases = places.case_folders(beside.files) and not suite_file(beside.files)
            if not (has_only_queries or has_only_cases):
                return read_suite(beside, bundle)
        return own_suite(bundle) or self._other_tools_suite(folder, bundle)

    def suite_of_instructions(self, file: Path) -> Path | None:
        """Give the suite that the config names, else one named after the file or beside it."""
        if place := self._mapped(self.relative(file), file):
            return place
        home = home_of_instructions(file)
        named = [home / "evals" / name for name in (file.name, file.stem, file.stem.lower())]
        # There, such a suite is the skill's or the plugin's.
        is_taken = any((home / each).exists() for each in ("SKILL.md", places.PLUGIN_MANIFEST))
        beside = [] if is_taken else [home / name for name in SUITE_FILES if "yaml" in name]
        return next(
            (each for each in (*named, *beside) if each.exists() and self.holds(each)), None
        )

    def _other_tools_suite(self, folder: Path, bundle: Bundle) -> Suite | None:
        folder = self.root / self.relative(folder)
        name = glob.escape(folder.resolve().name)
        for parent in filter(self.holds, folder.parents):
            for pattern in places.TEST_FOLDERS:
                for file in sorted(parent.glob(f"{pattern.format(name)}/*eval.y*ml")):
                    if self.holds(file) and places.is_eval_file(data := _start_of(file)):
                        # Vally's suites for one skill are one suite here.
                        is_vallys = places.vally_files({file.name: data})
                        return read_suite(self.bundle(file.parent if is_vallys else file), bundle)
            if cases := self._cases_of_plugin(parent):
                is_shared = len(list(islice(self._each_skill(parent), 2))) > 1
                named = replace(self.bundle(cases), name=folder.resolve().name)
                return plugin_suite(named, bundle, is_shared=is_shared)
        return None

    def plugin_with_shared_tasks(self, folder: Path) -> Path | None:
        """Give the plugin above a skill, if its task folders are for several skills together."""
        for parent in filter(self.holds, (self.root / self.relative(folder)).parents):
            if any(parent.glob("evals/*/criteria.json")) and self.holds(parent / "evals"):
                # With one skill, they are that skill's.
                is_shared = len(list(islice(self._each_skill(parent), 2))) > 1
                is_a_plugin = any(parent.glob(".*-plugin/plugin.json"))
                return parent if is_shared and is_a_plugin else None
        return None

    def _cases_of_plugin(self, folder: Path) -> Path | None:
        """Give the folder of cases that `claude plugin eval` would run from this folder."""
        cases = folder / self.cases_place(folder)
        has_cases = any(any(cases.glob(f"**/{mark}")) for mark in ("case.yaml", "graders/*.md"))
        return cases if self.holds(cases) and has_cases else None

    def cases_place(self, folder: Path) -> str:
        manifest = folder / places.PLUGIN_MANIFEST
        return places.cases_folder(_start_of(manifest) if self.holds(manifest) else b"")

    def trigger_set_of(self, skill: Skill, folder: Path, bundle: Bundle) -> Bundle | None:
        """Give the skill's own trigger set, or else the one beside its suite."""
        if own := own_trigger_set(bundle):
            return own
        place = self._mapped(skill.name, folder) or self._beside(skill, folder)
        if place and (place.is_dir() or place.parent.name == "evals"):
            return own_trigger_set(self.bundle(place if place.is_dir() else place.parent))
        return None

    def _mapped(self, name: str, folder: Path) -> Path | None:
        by_key = {tidy_path(key): path for key, path in self.suites.items()}
        if (path := by_key.get(self.relative(folder)) or by_key.get(name)) is None:
            return None
        if leaves_its_folder(tidy_path(path)) or not self.holds(self.root / tidy_path(path)):
            problem = f"the suite of {name} lies outside this file's folder"
            raise input_error(str(self.root / CONFIG_FILE), problem, "Give a path inside it")
        return self.root / tidy_path(path)

    def _beside(self, skill: Skill, folder: Path) -> Path | None:
        folder = self.root / self.relative(folder)
        for parent in filter(self.holds, folder.parents):
            named = parent / "evals" / folder.resolve().name
            shared = parent / "evals/evals.json"
            if named.is_dir() and named != folder and self.holds(named):
                return named
            is_there = shared.is_file() and self.holds(shared)
            if is_there and f'"{skill.name}"'.encode() in _declared_name(shared):
                return shared
            has_tasks = any(parent.glob("evals/*/criteria.json")) and self.holds(parent / "evals")
            # Tasks that name no skill can only be meant for this one if there is no other.
            if has_tasks and len(list(islice(self._each_skill(parent), 2))) == 1:
                return parent / "evals"
        return None

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root.resolve())


def _is_suite(folder: Path, file_names: set[str]) -> bool:
    if places.EVAL_FILE in file_names and not (folder / "skills").is_dir():
        return places.is_eval_file(_start_of(folder / places.EVAL_FILE))
    is_case = "prompt.md" in file_names and (folder / "graders").is_dir()
    return is_case or not file_names.isdisjoint(["criteria.json", "evals.json", "case.yaml"])


def _start_of(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(MAX_DOCUMENT_BYTES)


def _may_hold_skills(path: Path) -> bool:
    is_results = results_folders([f"{path.parent.name}/{path.name}/"])
    return path.is_dir() and not (is_ignored(path.name) or is_results or path.name == STORE)


def _declared_name(evals_file: Path) -> bytes:
    """Search for the `skill_name` without parsing, so that a broken suite is found and reported."""
    declared = re.search(rb'"skill_name"\s*:\s*("[^"]*")', _start_of(evals_file))
    return declared[1] if declared else b""


def home_of_instructions(file: Path) -> Path:
    return file.parent.parent if file.parent.name == SETTINGS_FOLDER else file.parent
