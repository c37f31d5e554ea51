"""The rules that every file passes, whether it comes from a disk, a zip or an upload."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from evals.formats import limits
from evals.formats.findings import Finding, Findings, InputError, input_error, quoted
from judges.values import storable

_PRIVATE = {".git", ".hg", ".svn", ".skilleval", "skill-bench.json"}
_LITTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
_GENERATED = {"node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_PRIVATE_PREFIXES = (".env", ".skill-bench-history")
# By convention a file such as `.env.example` is committed, and holds no real value.
_TEMPLATE = re.compile(r"\.env.*[._-](example|sample|template|tmpl|tpl|dist|schema)")


class TooMuch(InputError):
    """The input has more files or bytes than the limits allow."""


def is_ignored(path: str) -> bool:
    is_clutter = any(
        name in _LITTER or name in _GENERATED or name.startswith("._") for name in _names(path)
    )
    return is_clutter or bool(private_part(path))


def private_part(path: str) -> str:
    """Give the path as far as its first file or folder that may hold secrets, if it has one."""
    for depth, name in enumerate(_names(path), start=1):
        is_private = name in _PRIVATE or name.startswith(_PRIVATE_PREFIXES)
        if is_private and not _TEMPLATE.fullmatch(name):
            return "/".join(path.split("/")[:depth])
    return ""


def _names(path: str) -> list[str]:
    # Windows drops trailing dots and spaces, so `.git.` is `.git` there.
    return [name.rstrip(". ") for name in path.lower().split("/")]


def tidy_path(name: str) -> str:
    """Normalise a path, so that it has one spelling whichever system wrote it."""
    return str(PurePosixPath(unicodedata.normalize("NFC", storable(name)).replace("\\", "/")))


def leaves_its_folder(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:/", path)) or ".." in path.split("/")


@dataclass
class Intake:
    """An intake admits files by name and size, so that too much is refused before it is read."""

    source: str
    findings: Findings = field(default_factory=Findings)
    # These private files and folders were passed over.
    withheld: set[str] = field(default_factory=set)
    _paths: set[str] = field(default_factory=set)
    _folders: set[str] = field(default_factory=set)
    _bytes: int = 0

    def admit(self, name: str, size: int) -> str | None:
        """Give the file's path in the bundle, or None for a file that is never read."""
        path = tidy_path(name)
        if path == "." or leaves_its_folder(path):
            problem = f"the entry {quoted(name)} is not a path inside the folder"
            raise input_error(self.source, problem, "Pack the folder again, with relative paths")
        if is_ignored(path):
            self.pass_over(path)
            return None
        self._claim(path)
        self._bytes += size
        self.check_file_size(path, size)
        if len(self._paths) > limits.MAX_FILES:
            raise self._too_much(f"there are more than {limits.MAX_FILES:,} files")
        if self._bytes > limits.MAX_UNPACKED_BYTES:
            megabytes = limits.MAX_UNPACKED_BYTES // limits.MB
            raise self._too_much(f"the files come to more than {megabytes} MB")
        return path

    def check_file_size(self, name: str, size: int) -> None:
        if size > limits.MAX_UPLOAD_BYTES:
            megabytes = limits.MAX_UPLOAD_BYTES // limits.MB
            raise self._too_much(f"{quoted(name)} is larger than {megabytes} MB")

    def check_entry_count(self, count: int) -> None:
        if count > limits.MAX_ENTRIES:
            raise self._too_much(f"there are more than {limits.MAX_ENTRIES:,} files and folders")

    def pass_over(self, path: str) -> None:
        """A private file inside an installed package is nothing that its user would miss."""
        if (private := private_part(path)) and not is_ignored(posixpath.dirname(private)):
            self.withheld.add(private)

    def skip_link(self, name: str) -> None:
        problem = f"{quoted(name)} is a symbolic link that is not followed"
        self.findings.warn(Finding(self.source, None, problem, "Put a copy in its place"))

    def _claim(self, path: str) -> None:
        if len(path) > limits.MAX_PATH_CHARS or path.count("/") >= limits.MAX_DEPTH:
            raise self._too_much(
                f"the path {quoted(path)} has more than {limits.MAX_PATH_CHARS} characters"
                f" or {limits.MAX_DEPTH} levels"
            )
        folders = {str(folder) for folder in PurePosixPath(path).parents}
        if path in self._paths or path in self._folders or folders & self._paths:
            problem = f"{quoted(path)} clashes with another entry of the same name"
            raise input_error(self.source, problem, "Rename or remove one of them")
        self._paths.add(path)
        self._folders |= folders

    def _too_much(self, problem: str) -> TooMuch:
        fix = "Keep only what the skill or suite needs, in a folder of its own"
        return TooMuch(Finding(self.source, None, problem, fix))
