"""A bundle is files in memory: a path, a zip and an upload all become one before being read."""

import os
import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from evals.formats.files.archive import is_zip, unzip, zip_files
from evals.formats.files.disk import read_folder
from evals.formats.files.intake import Intake, TooMuch, tidy_path
from evals.formats.files.large_folders import is_a_plain_folder, large_among
from evals.formats.files.layout import (
    SKILL_FOLDERS,
    SUITE_FILES,
    TASK_FILES,
    files_under,
    find,
    is_inside,
)
from evals.formats.files.location import Location
from evals.formats.files.outside import Neighbourhood, shared_with
from evals.formats.files.text import as_text
from evals.formats.findings import Finding, input_error, quoted
from evals.formats.limits import MAX_DOCUMENT_BYTES
from evals.formats.skills import instructions
from evals.formats.skills.kinds import KIND_FILE
from evals.formats.suites.harbor.fitting import read_what_fits, tasks_in
from evals.formats.suites.named_files import named_paths, named_repositories
from evals.formats.suites.other_tools.places import CASE_FILES, EVAL_FILE, vally_files
from evals.formats.suites.other_tools.recognition import is_another_tools
from evals.formats.syntax.parsing import is_json

__all__ = ["Bundle", "zip_files"]


@dataclass(frozen=True)
class Bundle:
    files: dict[str, bytes] = field(repr=False)
    # This is the folder's name, or empty for loose files.
    name: str = ""
    # Messages put this before a file's path, so that the user recognises the file.
    origin: str = ""
    # These are the user's names for files that are kept under another path.
    labels: dict[str, str] = field(default_factory=dict)
    warnings: tuple[Finding, ...] = ()
    # These are the paths of the private files and folders that were not read.
    withheld: frozenset[str] = frozenset()
    # An upload has none.
    location: Location | None = None
    # Its suite names these folders, which were left on disk.
    large_folders: frozenset[str] = frozenset()

    @classmethod
    def from_path(cls, path: Path) -> "Bundle":
        try:
            if path.is_dir():
                return _from_folder(path)
            if path.is_file():
                return _from_file(path)
        except OSError as error:
            problem = f"it cannot be read ({error.strerror})"
            fix = "Check the path and its permissions"
            raise input_error(str(error.filename or path), problem, fix) from error
        raise input_error(str(path), "there is no such file or folder", "Check the path")

    @classmethod
    def from_instruction_file(cls, path: Path, top: Path | None = None) -> "Bundle":
        """Its paths start at `top`. By default, it is taken to lie at the top of its project."""
        folder = path.parent.resolve()
        top = top or (folder.parent if folder.name == instructions.SETTINGS_FOLDER else folder)
        inside = folder.relative_to(top)
        main = (inside / (instructions.usual_name(path.name) or path.name)).as_posix()
        own = read_folder(folder, intake := Intake(str(path)), [path.name]).get(path.name)
        if own is None:
            raise input_error(str(path), "it links to a file that is not read", "Give that file")
        others = Neighbourhood(top)
        found = instructions.with_imports(
            main, lambda each: own if each == main else others.files_at(each).get(each)
        )
        fix = "Keep it within the project, outside evals/, and add it to git"
        unread = (
            Finding(
                str(path), None, f"it imports {quoted(each)}, which the model is not given", fix
            )
            for each in instructions.unread_imports(found)
        )
        files = {each: data for each, data in found.items() if data is not None}
        return cls(
            files | instructions.identity_of(main).as_file(),
            labels={"": str(path), main: str(path)},
            warnings=(*intake.findings.settle(), *unread),
        )

    @classmethod
    def from_uploads(cls, files: Sequence[tuple[str, bytes]]) -> "Bundle":
        intake = Intake(files[0][0] if len(files) == 1 else "upload")
        if len(files) == 1 and is_zip(*files[0]):
            source, data = files[0]
            contents = unzip(data, intake)
            name = PurePosixPath(tidy_path(source)).stem
            bundle = cls(contents, name, source, warnings=intake.findings.settle())
        else:
            intake.check_entry_count(len(files))
            admitted = ((intake.admit(name, len(data)), data) for name, data in files)
            bundle = cls({path: data for path, data in admitted if path})
        bundle = replace(bundle, withheld=frozenset(intake.withheld))
        top = next(iter(bundle.files), "").partition("/")[0]
        wrapped = all(path.startswith(f"{top}/") for path in bundle.files)
        return bundle.folder(top) if wrapped else bundle

    def zipped(self) -> bytes:
        return zip_files({posixpath.join(self.name, path): self.files[path] for path in self.files})

    def folder(self, path: str) -> "Bundle":
        """Give one of this bundle's folders as a bundle of its own."""
        if not path:
            return self
        name = posixpath.basename(path)
        return Bundle(
            files=files_under(self.files, path),
            name=name,
            origin=self.label(path),
            warnings=self.warnings,
            withheld=frozenset(files_under(dict.fromkeys(self.withheld, b""), path)),
            location=self.location and self.location.inner(path),
            large_folders=frozenset(files_under(dict.fromkeys(self.large_folders, b""), path)),
        )

    def withheld_from(self, folders: Collection[str]) -> list[Finding]:
        """Name the private files that a task would otherwise have been given."""
        problem = "this is private, so it is not read and no task is given it"
        fix = "If a task needs it, use a name such as .env.example, or write out its `content`"
        paths = sorted(path for path in self.withheld if is_inside(path, folders))
        history = "To give a task a repository with its history, use `repository`"
        return [
            Finding(self.label(path), None, problem, history if path.endswith("/.git") else fix)
            for path in paths
        ]

    def only(self, first: str, *others: str) -> "Bundle":
        paths = (first, *others)
        labels = {"": self.label(first)} | {path: self.label(path) for path in paths}
        return Bundle({path: self.files[path] for path in paths}, labels=labels)

    def label(self, path: str = "") -> str:
        """Give the user's name for a file, or with no path for the bundle itself."""
        joined = "/".join(part for part in (self.origin, path) if part)
        return self.labels.get(path) or joined or "upload"


def _from_folder(path: Path, only: Sequence[str] = (".",), named: Sequence[str] = ()) -> Bundle:
    """A suite names the paths in `named`. The folder's own suites are looked at too."""
    root = path.resolve()
    suites = _suites_in(root) if "." in only else {}
    clones = {
        posixpath.normpath(posixpath.join(posixpath.dirname(name), each))
        for name, data in suites.items()
        for each in named_repositories(name, data)
    }
    clones = {each for each in clones if is_a_plain_folder(root, each)}
    large: set[str] = set()
    try:
        files = read_folder(root, intake := Intake(str(path)), only, clones)
    except TooMuch:
        entries = [each for name, data in suites.items() for each in named_paths(name, data)]
        named = [*named, *entries, *(f"evals/{each}" for each in entries)]
        if large := large_among(root, named):
            files = read_folder(root, intake := Intake(str(path)), [*only, *named], clones | large)
        elif "." in only and (tasks := tasks_in(root)):
            files, intake = read_what_fits(root, Intake(str(path)), tasks)
        else:
            raise
    if "." in only and find(files, "SKILL.md") and KIND_FILE not in files:
        files |= shared_with(root, files)
    origin = "" if path == Path() else path.as_posix()
    name = tidy_path(root.name).replace("/", "-") if root.name else ""
    return Bundle(
        files=files,
        name=name,
        origin=origin,
        labels={"": str(path)},
        warnings=intake.findings.settle(),
        withheld=frozenset(intake.withheld),
        location=Location(root, root),
        large_folders=frozenset(large),
    )


def _suites_in(root: Path) -> dict[str, bytes]:
    """A suite of any name counts, since one may be chosen while its skill is read from here."""
    found = [*(root / name for name in SUITE_FILES), *root.glob("evals/*.y*ml")]
    return {
        file.relative_to(root).as_posix(): file.read_bytes()
        for file in found
        if file.is_file() and file.stat().st_size <= MAX_DOCUMENT_BYTES
    }


def _from_file(path: Path) -> Bundle:
    if path.name.lower() == "skill.md":
        return _from_skill_file(path.resolve() if path.is_symlink() else path)
    if instructions.usual_name(path.name):
        return Bundle.from_instruction_file(path)
    if path.name.lower() in TASK_FILES or _is_in_a_case(path):
        return _from_folder(path.parent)
    Intake(str(path)).check_file_size(path.name, path.stat().st_size)
    data = path.read_bytes()
    if is_zip(path.name, data):
        return Bundle.from_uploads([(str(path), data)])
    if is_another_tools(path.name, data):
        return _from_eval_file(path, data)
    if entries := named_paths(path.name, data):
        return _from_suite_file(path, data, entries)
    alone = Bundle.from_uploads([(path.name, data)])
    folder = _from_folder(path.parent, only=())
    labels = dict.fromkeys(["", *alone.files], str(path))
    return replace(alone, name=folder.name, labels=labels, location=folder.location)


def _is_in_a_case(path: Path) -> bool:
    marks = (path.with_name("graders"), path.with_name("case.yaml"))
    # A suite of ours may be called case.yaml too.
    is_ours = path.name == "case.yaml" and b"schema_version" not in path.read_bytes()
    return path.name in CASE_FILES and not is_ours and any(mark.exists() for mark in marks)


def _from_eval_file(path: Path, data: bytes) -> Bundle:
    """Bundle another tool's suite with its folder, in which its tasks and their files lie."""
    try:
        bundle = _from_folder(path.parent)
    except TooMuch:
        # It may have been saved to Downloads. A file that it needs is reported as missing.
        bundle = _from_folder(path.parent, only=())
    others = (*SUITE_FILES, path.name.lower(), *map(str.lower, vally_files(bundle.files)))
    files = {name: data for name, data in bundle.files.items() if name.lower() not in others}
    labels = {"": str(path), EVAL_FILE: str(path)}
    return replace(bundle, files=files | {EVAL_FILE: data}, labels=labels)


def _from_skill_file(path: Path) -> Bundle:
    if path.name.lower() != "skill.md":
        return _from_file(path)
    try:
        return _from_folder(path.parent)
    except TooMuch as excess:
        # The SKILL.md may have been saved to Downloads, or at the root of a large repository.
        bundle = _from_folder(
            path.parent, [path.name, "evals", EVAL_FILE, *SKILL_FOLDERS, *SUITE_FILES]
        )
        problem = (
            f"in its folder {excess.errors[0].problem}, so only {path.name}, its suite and"
            f" {', '.join(f'{folder}/' for folder in SKILL_FOLDERS)} were read"
        )
        warning = Finding(str(path), None, problem, "Move the skill to a folder of its own")
        return replace(bundle, warnings=(*bundle.warnings, warning))


def _from_suite_file(path: Path, data: bytes, entries: list[str]) -> Bundle:
    """Bundle a suite with the files that it names and the SKILL.md that it belongs to."""
    in_evals = path.absolute().parent.name == "evals"
    root = Path(os.path.normpath(path.parent / "..")) if in_evals else path.parent
    # The file gets its usual name, so that it is still found as the suite after zipping.
    usual = "evals.json" if is_json(path.name, as_text(data) or "") else "tasks.yaml"
    main = f"evals/{usual}" if in_evals else usual
    nearby = [*entries, *(f"evals/{entry}" for entry in entries)]
    bundle = _from_folder(root, ["SKILL.md", *nearby], nearby)
    if usual == "tasks.yaml" and path.stem.lower() not in ("tasks", "evals"):
        bundle = replace(bundle, name=path.stem)
    files = {name: data for name, data in bundle.files.items() if name.lower() not in SUITE_FILES}
    return replace(bundle, files=files | {main: data}, labels={"": str(path), main: str(path)})
