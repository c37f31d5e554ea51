"""What an answer changed in its container is copied out by the engine, and not from inside."""

import posixpath
import re
import subprocess
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice

from evals.workspace.changes import PIPE_OR_SOCKET, Changes, FileState, is_work, too_large
from evals.workspace.container.engine import the_engine
from evals.workspace.container.names import new_name

# Each copy is a call of the engine, and brings one file or one new folder.
MOST_COPIES = 40
MOST_ENTRIES_OF_A_COPY = 2000
_NOT_COPIED = FileState("described", b"not copied")
_NO_WORK = re.compile(
    r"/(dev|proc|run|sys|tmp|var/(cache|lib|log|tmp)|etc/(hosts|hostname|mtab|resolv\.conf))(/|$)"
    r"|.*/\.cache(/|$)"
)


def changes_in(
    container: str, image: str, workdir: str, mounted: Sequence[str], room: int
) -> Changes:
    """Give the changed files by their paths from the container's root."""
    lines = the_engine().call("diff", container).decode(errors="replace").splitlines()
    # A line has A, C or D for a path that was added, changed or deleted.
    kinds = {line[2:]: line[0] for line in lines if line[1:3] == " /"}
    after, before = _Copies(mounted, room), _Copies(mounted, room)
    paths = [path for path in _outermost(kinds) if after.is_wanted(path)]
    paths.sort(key=lambda path: (not path.startswith(workdir), path))
    copied, others = paths[:MOST_COPIES], paths[MOST_COPIES:]
    for path in copied:
        if kinds[path] != "D":
            after.copy(container, path, with_contents=kinds[path] == "A")
    if existing := [path for path in copied if kinds[path] != "A"]:
        with _unstarted(image) as original:
            for path in existing:
                before.copy(original, path, with_contents=kinds[path] == "D")
    old, new = before.files, after.files | {path[1:]: _NOT_COPIED for path in others}
    changed = [path for path in old | new if old.get(path) != new.get(path)]
    changed.sort(key=lambda path: (path not in old, path.count("/"), path))
    return Changes(old, {path: new.get(path) for path in changed})


def entries_at(
    container: str, path: str, most_bytes: int
) -> Iterator[tuple[str, tarfile.TarInfo, bytes | None]]:
    """Give a file, or a folder with all that it holds. A file over `most_bytes` has no content."""
    arguments = ["cp", f"{container}:{path}", "-"]
    with the_engine().attached(arguments, subprocess.DEVNULL, subprocess.DEVNULL) as process:
        try:
            # A path that does not exist gives no archive.
            with suppress(tarfile.TarError), tarfile.open(fileobj=process.stdout, mode="r|") as tar:
                for entry in tar:
                    is_wanted = entry.isfile() and entry.size <= most_bytes
                    file = tar.extractfile(entry) if is_wanted else None
                    name = posixpath.normpath(posixpath.join(posixpath.dirname(path), entry.name))
                    yield name, entry, file.read() if file else None
        finally:
            process.kill()


@contextmanager
def _unstarted(image: str) -> Iterator[str]:
    """Give a container from which an image's own files can be copied."""
    engine, name = the_engine(), new_name()
    engine.call("create", "--pull=never", f"--name={name}", "--entrypoint=sh", image)
    try:
        yield name
    finally:
        engine.remove(name)


def _outermost(kinds: Mapping[str, str]) -> Iterable[str]:
    """A folder counts as changed when anything in it has, and as new along with all it holds."""
    parents = {posixpath.dirname(path) for path in kinds}
    for path, kind in kinds.items():
        is_in_a_new_folder = kinds.get(posixpath.dirname(path), "C") != "C"
        if not (is_in_a_new_folder or (kind == "C" and path in parents)):
            yield path


@dataclass
class _Copies:
    mounted: Sequence[str]
    room: int
    files: dict[str, FileState] = field(default_factory=dict)

    def is_wanted(self, path: str) -> bool:
        is_mounted = any(f"{path}/".startswith(f"{each}/") for each in self.mounted)
        return is_work(path) and not (is_mounted or _NO_WORK.match(path))

    def copy(self, container: str, path: str, *, with_contents: bool) -> None:
        entries = entries_at(container, path, self.room)
        for name, entry, data in islice(entries, MOST_ENTRIES_OF_A_COPY if with_contents else 1):
            if self.is_wanted(name) and not entry.isdir():
                self.files[name[1:]] = self._state_of(entry, data)

    def _state_of(self, entry: tarfile.TarInfo, data: bytes | None) -> FileState:
        if entry.issym() or entry.islnk():
            return FileState("link", entry.linkname.encode(errors="replace"))
        if not entry.isfile():
            return PIPE_OR_SOCKET
        if data is None or len(data) > self.room:
            return too_large(entry.size)
        self.room -= len(data)
        return FileState("program" if entry.mode & 0o100 else "file", data)
