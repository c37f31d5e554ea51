"""Reads a task's list of files, whichever format it is in."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from evals.formats import limits
from evals.formats.files.intake import leaves_its_folder, tidy_path
from evals.formats.files.text import FETCH_LFS
from evals.formats.findings import Finding, OverLimit, quoted
from evals.formats.repository.sources import SourceError
from evals.formats.suites.named_files import workspace_path
from evals.formats.suites.suite_files import Fault, SuiteFiles, Taken
from evals.formats.suites.tasks.schema import FileEntry
from evals.formats.syntax.document import Document, Place, keys_of

_FAULTS = {
    Fault.MISSING: (
        "was not found",
        "Correct the path, or give the folder that holds both the suite and its files",
    ),
    Fault.PRIVATE: (
        "is private and is never read",
        "Use a name such as .env.example, or write out its `content`",
    ),
    Fault.SKILL: (
        "would hand the baseline the skill",
        "Remove it from `files`; keep input files under evals/files/",
    ),
    Fault.ANSWERS: ("holds answers", "Name only the files that the task starts with"),
    Fault.HIDDEN: (
        "is or holds a check that no answer may see",
        "Keep hidden tests apart from starting files; for a test that is open, name a copy",
    ),
    Fault.LFS_POINTER: ("is or holds a Git LFS pointer in place of a file", FETCH_LFS),
}
_NOT_HIDDEN = (
    "is part of the skill, so the model could read the hidden test",
    "Move the test to evals/, and do not name it in SKILL.md",
)


@dataclass
class FileList:
    """The starting files of one task, or its hidden tests."""

    document: Document
    subject: str
    suite: SuiteFiles
    is_hidden: bool = False
    # In an evals.json, a path that cannot be used is left out with a warning.
    is_lenient: bool = False
    files: dict[str, str] = field(default_factory=dict)
    # A list that can take large folders gathers their commits here.
    folders: dict[str, str] | None = None

    def read(self, place: Place, entries: Sequence[FileEntry]) -> dict[str, str]:
        keys = keys_of(FileEntry)
        for index, entry in enumerate(entries):
            self.document.check_keys((*place, index), keys, f"a file of {self.subject}", vital=keys)
            self.add((*place, index), entry)
        return self.checked(place)

    def add(self, place: Place, entry: FileEntry) -> None:
        path = self._inside(place, entry.path, "workspace" if entry.is_placed else "suite")
        if path is None:
            return
        if entry.content is not None and entry.source:
            problem = f"in {self.subject}, {quoted(path)} has both `content` and `source`"
            self.document.error(place, problem, "Keep one of them")
        elif entry.content is not None:
            self.put(place, {path: self.suite.write(path, entry.content)})
        elif (source := self._inside(place, entry.source or entry.path, "suite")) is not None:
            if self.suite.is_large(source):
                self._add_large(place, source, path)
                return
            taken = self.suite.take(source, is_hidden=self.is_hidden)
            self._report(place, entry.source or entry.path, taken)
            self.put(
                place, {_moved(name, source, path): kept for name, kept in taken.files.items()}
            )

    def _add_large(self, place: Place, source: str, path: str) -> None:
        try:
            if self.folders is None:
                fix = "Only the starting files of a tasks.yaml may be a large folder"
                raise SourceError("is too large", fix)
            if path in self.folders:
                raise SourceError(f"is a second large folder at {quoted(path)}", "Merge the two")
            self.folders[path] = self.suite.commit_of(source)
        except SourceError as error:
            problem = f"{self.subject} names {quoted(source)}, which {error.problem}"
            self.document.error(place, problem, error.fix)

    def put(self, place: Place, files: dict[str, str]) -> None:
        self.files |= files
        self.suite.uses += len(files) or 1
        if self.suite.uses > limits.MAX_STARTING_FILES:
            problem = f"the tasks name more than {limits.MAX_STARTING_FILES:,} files between them"
            fix = "Name fewer files, or split the suite"
            raise OverLimit(Finding(self.document.file, self.document.line(place), problem, fix))

    def checked(self, place: Place) -> dict[str, str]:
        """Give the files, once it is known that they can all be written to one workspace."""
        folders = {str(folder) for path in self.files for folder in PurePosixPath(path).parents}
        for path in sorted((folders | {"."}) & self.files.keys()):
            problem = f"in {self.subject}, {quoted(path)} is both a file and a folder"
            self.document.error(place, problem, "Give the file another `path`")
        return self.files

    def _inside(self, place: Place, written: str, home: str) -> str | None:
        if self.is_lenient and home == "suite":
            return workspace_path(written)
        path = posixpath.normpath(tidy_path(written))
        names = path.split("/")
        if leaves_its_folder(path):
            fault, fix = f"leaves the {home}", "Give a relative path that stays inside it"
        elif path == "." and home == "suite":
            fault, fix = "is the whole suite", "Use a folder, as in {path: ., source: project}"
        elif len(path) > limits.MAX_PATH_CHARS or any(len(name.encode()) > 255 for name in names):
            fault, fix = "is too long", "Shorten it"
        else:
            return path
        self.document.error(place, f"in {self.subject}, the path {quoted(written)} {fault}", fix)
        return None

    def _report(self, place: Place, written: str, taken: Taken) -> None:
        if taken.fault is None:
            return
        is_exposed = self.is_hidden and taken.fault is Fault.SKILL
        fault, fix = _NOT_HIDDEN if is_exposed else _FAULTS[taken.fault]
        problem = f"{self.subject} names {quoted(written)}, which {fault}"
        if is_exposed or taken.fault is Fault.LFS_POINTER or not (self.is_lenient or taken.files):
            self.document.error(place, problem, fix)
        else:
            left_out = "those files are" if taken.files else "it is"
            self.document.warn(place, f"{problem}, so {left_out} left out", fix)


def _moved(name: str, source: str, path: str) -> str:
    return posixpath.normpath(path + name[len(source) :])
