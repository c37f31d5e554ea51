"""What an answer changed in its machine is copied out here, for a judge and for people."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from tarfile import TarInfo

from evals.formats.limits import MB
from evals.runners.agent.changes import FileState, is_work, too_large
from evals.sandbox.container import copying
from evals.sandbox.container.machine import Machine

KEPT_BYTES = 10 * MB
# Each copy is a call of the engine, and brings one file or one new folder.
MOST_COPIES = 40
MOST_ENTRIES_OF_A_COPY = 2000
_NO_WORK = re.compile(
    r"/(dev|proc|run|sys|tmp|var/(cache|lib|log|tmp)|etc/(hosts|hostname|mtab|resolv\.conf))(/|$)"
    r"|.*/\.cache(/|$)"
)


def before_and_after(machine: Machine) -> tuple[dict[str, FileState], dict[str, FileState]]:
    """Give the changed files by their paths from the machine's root."""
    workdir = machine.workdir
    kinds = copying.changed_paths(machine.engine, machine.name)
    after, before = _Copies(machine), _Copies(machine)
    paths = [path for path in _outermost(kinds) if after.is_wanted(path)]
    paths.sort(key=lambda path: (not path.startswith(workdir), path))
    copied, others = paths[:MOST_COPIES], paths[MOST_COPIES:]
    for path in copied:
        if kinds[path] != "D":
            after.copy(machine.name, path, with_contents=kinds[path] == "A")
    if existing := [path for path in copied if kinds[path] != "A"]:
        with copying.unstarted(machine.engine, machine.fitting.image_id) as original:
            for path in existing:
                before.copy(original, path, with_contents=kinds[path] == "D")
    uncopied = dict.fromkeys((path[1:] for path in others), FileState("described", b"not copied"))
    return before.files, after.files | uncopied


def _outermost(kinds: Mapping[str, str]) -> Iterable[str]:
    """A folder counts as changed when anything in it has, and as new along with all it holds."""
    parents = {posixpath.dirname(path) for path in kinds}
    for path, kind in kinds.items():
        is_in_a_new_folder = kinds.get(posixpath.dirname(path), "C") != "C"
        if not (is_in_a_new_folder or (kind == "C" and path in parents)):
            yield path


@dataclass
class _Copies:
    machine: Machine
    files: dict[str, FileState] = field(default_factory=dict)
    room: int = KEPT_BYTES

    def is_wanted(self, path: str) -> bool:
        is_mounted = any(f"{path}/".startswith(f"{each}/") for each in self.machine.mounted)
        return is_work(path) and not (is_mounted or _NO_WORK.match(path))

    def copy(self, container: str, path: str, *, with_contents: bool) -> None:
        entries = copying.entries_at(self.machine.engine, container, path, self.room)
        for name, entry, data in islice(entries, MOST_ENTRIES_OF_A_COPY if with_contents else 1):
            if self.is_wanted(name) and not entry.isdir():
                self.files[name[1:]] = self._state_of(entry, data)

    def _state_of(self, entry: TarInfo, data: bytes | None) -> FileState:
        if entry.issym() or entry.islnk():
            return FileState("link", entry.linkname.encode(errors="replace"))
        if not entry.isfile():
            return FileState("described", b"a pipe or a socket")
        if data is None or len(data) > self.room:
            return too_large(entry.size)
        self.room -= len(data)
        return FileState("program" if entry.mode & 0o100 else "file", data)
