"""A workspace whose files are a folder of this machine. Each sandbox adds how commands start.

Files are read and written from outside the sandbox, so no link is ever followed.
"""

import errno
import glob
import os
import posixpath
import shutil
import socket
import stat
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from evals.formats.limits import MB
from evals.providers.errors import ProviderError
from evals.workspace import git, limits
from evals.workspace.changes import Change, Changes, FileState, is_work
from evals.workspace.comparing import changes_in
from evals.workspace.folders import (
    INSTALLED_FOLDER,
    PROGRAMS_FOLDER,
    SCRATCH_FOLDER,
    SKILLS_PATH,
    WORKSPACE_PATH,
    Listing,
    copy_folder,
    fill,
    hand_over,
    is_behind_link,
    list_folder,
)
from evals.workspace.interface import Bridge, FileContent, Hosting, Outlet, PathError, Workspace
from evals.workspace.network.proxy import Proxy
from evals.workspace.network.router import Router, Taker
from evals.workspace.processes import CommandResult, Supervision
from evals.workspace.spec import WorkspaceSpec
from evals.workspace.start import Start, read_entry
from evals.workspace.surroundings import OUTLET_PORT, Mount, mounts_for, variables_for

SECONDS_TO_START = 60
# Any other error is the host's, such as a full disk.
_MISTAKES = {
    errno.EACCES,
    errno.EEXIST,
    errno.EILSEQ,
    errno.EISDIR,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
}


class HostFolder(Workspace):
    def __init__(self, spec: WorkspaceSpec, home: Path, skill_folders: Mapping[str, str]) -> None:
        super().__init__(spec, home, skill_folders)
        self._listing: Listing | None = None
        self._is_handed_over = False
        self._proxy = None if spec.hosts is None else Proxy(spec.hosts)
        self._bridge = Bridge()
        kept = self._lay_out()
        if self.listing.limit_met:
            raise ProviderError(f"The task's starting files exceed {self.listing.limit_met}.")
        self.start = Start(kept, self.root, self.listing)

    def _lay_out(self) -> Path:
        """Give it its starting files, and say where they are kept as they were."""
        spec, home = self.spec, self.home
        if spec.state:
            for name in (self.root.name, INSTALLED_FOLDER):
                if (spec.state / name).exists():
                    copy_folder(spec.state / name, home / name)
            return spec.state / self.root.name
        for name in (INSTALLED_FOLDER, SCRATCH_FOLDER) if spec.is_being_set_up else ():
            (home / name).mkdir()
        fill(self.root, spec.files)
        if spec.is_a_repository:
            git.start_repository(self.root)
        copy_folder(self.root, home / "start")
        return home / "start"

    @property
    def starting_paths(self) -> Collection[str]:
        return self.start

    @property
    def refused_hosts(self) -> frozenset[str]:
        return frozenset(self._proxy.refused if self._proxy else ())

    @property
    def outlet(self) -> Outlet | None:
        has_one = self._proxy or self._bridge.channels
        return Outlet(OUTLET_PORT, self.router().take) if has_one else None

    def router(self, gateway: Taker = socket.socket.close) -> Router:
        proxy = self._proxy.serve if self._proxy else None
        return Router(proxy=proxy, gateway=gateway, channels=self._bridge.channels)

    def connect(self, bridge: Bridge) -> None:
        if not self._has_bash():
            raise ProviderError("A user and mocks need bash in the sandbox, which has none.")
        self._bridge = bridge
        if bridge.programs:
            fill(self.home / PROGRAMS_FOLDER, bridge.programs)
            (self.home / PROGRAMS_FOLDER).chmod(0o755)

    def _has_bash(self) -> bool:
        if self.spec.sandbox.image:
            return not self.run(["bash", "-c", ":"], SECONDS_TO_START).is_missing
        return self.spec.sandbox.is_a_container or bool(shutil.which("bash"))

    @property
    def variables(self) -> dict[str, str]:
        return variables_for(self.spec, self.home, has_a_proxy=bool(self._proxy))

    @property
    def mounts(self) -> Iterator[Mount]:
        return mounts_for(self.spec, self.home, has_a_proxy=bool(self._proxy))

    @abstractmethod
    def _run(self, words: Sequence[str], supervision: Supervision) -> CommandResult:
        """Run one command, and leave no process behind."""

    def _host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        raise ProviderError("A real client runs only in a sandbox.")

    def run(self, words: Sequence[str], seconds: float) -> CommandResult:
        return self._after(self._run(words, Supervision(seconds, attend=self._bridge.attend)))

    def host(self, words: Sequence[str], hosting: Hosting) -> CommandResult:
        if self.outlet:
            port, gateway = hosting.outlet
            hosting = hosting._replace(outlet=Outlet(port, self.router(gateway).take))
        return self._after(self._host(words, hosting))

    def has(self, path: str) -> bool:
        inside = path.removeprefix(f"{WORKSPACE_PATH}/")
        return not inside.startswith("/") and os.path.lexists(self.root / inside)

    def read(self, path: str, most_bytes: int) -> FileContent | list[str]:
        with _mistakes_with(path):
            target = self._locate(path)
            status = target.lstat()
            if stat.S_ISDIR(status.st_mode):
                return list_folder(target).files
            _require_plain_file(path, target)
            with target.open("rb") as file:
                return FileContent(file.read(most_bytes), status.st_size)

    def write(self, path: str, data: bytes) -> None:
        with _mistakes_with(path):
            target = self._locate(path)
            if not target.is_relative_to(self.root):
                raise PathError(f"{path} is read-only.")
            if not is_work(target.relative_to(self.root).as_posix()):
                raise PathError(f"{path} is among git's own files or in a cache.")
            if existed := target.exists():
                _require_plain_file(path, target)
            self._note_a_write()
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            if not existed:
                target.chmod(0o644)

    def put(self, files: Mapping[str, bytes]) -> None:
        for path in map(Path, files):
            for folder in reversed(path.parents[:-1]):
                if (self.root / folder).is_symlink() or not (self.root / folder).is_dir():
                    self._set(str(folder), None)
            self._set(str(path), None)
        fill(self.root, files)

    def changes(self, most_bytes: int) -> Changes:
        return changes_in(self.root, self.start, self.listing, most_bytes)

    @contextmanager
    def for_tests(self) -> Iterator["HostFolder"]:
        """The tests run in this very folder, without the arm's skills and the bridge."""
        self._bridge = Bridge()
        shutil.rmtree(self.home / PROGRAMS_FOLDER, ignore_errors=True)
        shutil.rmtree(self.skills)
        self.skills.mkdir()
        self._note_a_write()
        hosts = self.spec.hosts_for_tests
        self._proxy = None if hosts is None else Proxy(hosts)
        yield self

    @property
    def listing(self) -> Listing:
        """Listing also undoes a chmod that would hide a file, or keep a command from starting."""
        if self._listing is None:
            self._listing = list_folder(self.root, unlock=True)
        return self._listing

    def changed_files(self) -> list[str]:
        """Give every file and link that was made, changed or removed, however many there are."""
        entries, start = self.listing.entries, self.start
        touched = (p for p in start.touched(self.listing) if not stat.S_ISDIR(entries[p].st_mode))
        return [
            *(path for path in start if path not in entries),
            *(path for path in touched if not start.is_unchanged(path, entries[path])),
        ]

    def apply(self, changes: Iterable[Change]) -> None:
        """The changes must be sorted by path, so that a folder precedes its files."""
        for change in changes:
            self._set(change.path, change.entry)

    def revert(self, paths: Iterable[str]) -> None:
        """A starting file comes back with the folders that led to it."""
        wanted = set(paths)
        known = map(PurePosixPath, wanted & self.start.entries.keys())
        wanted.update(str(folder) for path in known for folder in path.parents[:-1])
        for path in sorted(wanted):
            self._set(path, self.start.entry(path))

    @contextmanager
    def holding(self, files: Mapping[str, bytes | None]) -> Iterator[None]:
        """Lend it files that are no part of its start, or take some away, unseen by `git status`.

        Only one that the answer has changed stays as it is, and so shows as a change.
        """
        lent = {path: data for path, data in files.items() if data is not None}
        new = {str(each) for path in lent for each in PurePosixPath(path).parents[:-1]}
        new = {folder for folder in new if not self.has(folder)}
        for path in files.keys() - lent.keys():
            self._set(path, None)
        self.put(lent)
        excluded = self.exclude(lent)
        yield
        entries = self.listing.entries
        now = {p: read_entry(self.root / p, entries[p]).data for p in files if p in entries}
        self.revert([*excluded, *(path for path in files if now.get(path) == files[path])])
        for folder in sorted(new & entries.keys(), reverse=True):
            with suppress(OSError):
                (self.root / folder).rmdir()
        self._note_a_write()

    def exclude(self, paths: Collection[str]) -> list[str]:
        """Have git pass over these, and give what was made or changed for that."""
        folder, file = ".git/info", ".git/info/exclude"
        if not (paths and self.has(".git/HEAD")):
            return []
        lines = "".join(f"\n/{glob.escape(path)}" for path in sorted(paths))
        self._set(folder, FileState("folder"))
        self._set(file, FileState("file", self.start.get(file, b"") + f"{lines}\n".encode()))
        return [folder, file]

    def set_aside(self, paths: Iterable[str], folder: str) -> None:
        """Move the plain files among these into a folder, under names that no program loads."""
        entries = self.listing.entries
        plain = [path for path in paths if path in entries and stat.S_ISREG(entries[path].st_mode)]
        places = {f"{folder}/{number}.txt": path for number, path in enumerate(plain, 1)}
        if places:
            self.put({f"{folder}/.gitignore": b"*\n"} | dict.fromkeys(places, b""))
        for place, path in places.items():
            with suppress(FileNotFoundError, NotADirectoryError):
                (self.root / path).replace(self.root / place)

    def hand_over(self) -> int:
        """Give its files to the user that root's commands run as, and say who that is."""
        if not (self._is_handed_over or os.geteuid()) and self.spec.sandbox.is_confined:
            hand_over(self.home)
            self._is_handed_over = True
        return limits.STAND_IN_FOR_ROOT

    def _after(self, result: CommandResult) -> CommandResult:
        self._listing = None
        self.limit_met = self.listing.limit_met
        if shutil.disk_usage(self.home).free < MB:
            raise ProviderError("The disk that holds the workspace is full.")
        # Without a sandbox, a command sees where its folders really are.
        return result._replace(output=result.output.replace(bytes(self.home), b""))

    def _note_a_write(self) -> None:
        self._listing, self._is_handed_over = None, False

    def _set(self, name: str, entry: FileState | None) -> None:
        self._note_a_write()
        path = self.root / name
        if is_behind_link(self.root, path.parent) or not path.parent.is_dir():
            return
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        elif entry != FileState("folder"):
            shutil.rmtree(path)
        match entry:
            case FileState("folder"):
                path.mkdir(exist_ok=True)
            case FileState("link", target):
                path.symlink_to(os.fsdecode(target))
            case FileState("file" | "program" as kind, data):
                path.write_bytes(data)
                path.chmod(0o755 if kind == "program" else 0o644)

    def _locate(self, path: str) -> Path:
        if "\0" in path or len(os.fsencode(path)) > limits.PATH_BYTES:
            raise PathError("The path is too long, or holds a NUL.")
        seen = PurePosixPath(posixpath.normpath(posixpath.join(WORKSPACE_PATH, path)))
        for name, folder in ((WORKSPACE_PATH, self.root), (SKILLS_PATH, self.skills)):
            if seen.is_relative_to(name):
                target = folder / seen.relative_to(name)
                if is_behind_link(folder, target):
                    raise PathError(f"{path} leads through a symbolic link, which is not followed.")
                return target
        raise PathError(f"{path} is outside the workspace.")


def _require_plain_file(path: str, target: Path) -> None:
    # Opening a pipe would wait for ever.
    if not target.is_file():
        raise PathError(f"{path} is not a plain file.")


@contextmanager
def _mistakes_with(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _MISTAKES:
            raise
        raise PathError(f"{path}: {error.strerror}.") from error
