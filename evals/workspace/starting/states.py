"""Starting states are kept on disk, and shared by all threads and processes of a machine."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from evals.commits.cache import cache_folder
from evals.commits.mirror import GB
from evals.workspace.folders import remove

MOST_STATES = 200
MOST_BYTES = 20 * GB
# A state is whole once it has this file, which is as old as its last use.
_SIZE_FILE = "bytes"


@contextmanager
def kept_state(key: str, make: Callable[[Path], int]) -> Iterator[Path]:
    """Give the state's folder, which stays until the block ends.

    If there is none, `make` fills it and gives its size, while all others who want it wait.
    """
    folder = cache_folder("states") / key
    with _lock_file(folder, "use") as use:
        fcntl.flock(use, fcntl.LOCK_SH)
        with _lock_file(folder, "make") as making:
            fcntl.flock(making, fcntl.LOCK_EX)
            if not (folder / _SIZE_FILE).exists():
                remove(folder)
                folder.mkdir()
                (folder / _SIZE_FILE).write_text(str(make(folder)))
                drop_states(MOST_STATES, MOST_BYTES)
        os.utime(folder / _SIZE_FILE)
        yield folder


def drop_states(most_states: int = 0, most_bytes: int = 0) -> int:
    """Remove the states beyond these limits, those longest unused first. Count those in use."""
    folders = (each for each in cache_folder("states").iterdir() if each.is_dir())
    total = in_use = 0
    for number, (_, size, folder) in enumerate(sorted(map(_facts, folders), reverse=True), 1):
        total += size
        if number > most_states or total > most_bytes or not size:
            with _lock_file(folder, "use") as use:
                try:
                    fcntl.flock(use, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    in_use += 1
                else:
                    (folder / _SIZE_FILE).unlink(missing_ok=True)
                    remove(folder)
    return in_use


def _facts(folder: Path) -> tuple[float, int, Path]:
    with suppress(FileNotFoundError, ValueError):
        file = folder / _SIZE_FILE
        return file.stat().st_mtime, int(file.read_text()), folder
    return 0, 0, folder


def _lock_file(folder: Path, purpose: str) -> IO[bytes]:
    return folder.with_suffix(f".{purpose}").open("ab")
