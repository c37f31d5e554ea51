"""Clients are heavy, so a machine has only so many slots for them, whichever process asks."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from evals.providers.errors import FatalError

SLOTS_VARIABLE = "SKILLEVAL_MAX_CLIENTS"
DEFAULT_SLOTS = 8
SECONDS_BETWEEN_TRIES = 0.25


def number_of_slots() -> int:
    written = os.environ.get(SLOTS_VARIABLE, "").strip() or str(DEFAULT_SLOTS)
    if not (written.isdecimal() and int(written) > 0):
        raise FatalError(f"{SLOTS_VARIABLE} must be a whole number above zero.")
    return int(written)


@contextmanager
def client_slot(wait: Callable[[float], None]) -> Iterator[None]:
    """A slot is a locked file, so a process that is killed frees its own."""
    folder = Path(tempfile.gettempdir(), f"skilleval-clients-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    while (lock := _free_lock(folder)) is None:
        wait(SECONDS_BETWEEN_TRIES)
    try:
        yield
    finally:
        lock.release()


def _free_lock(folder: Path) -> FileLock | None:
    for number in range(number_of_slots()):
        lock = FileLock(folder / f"{number}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            continue
        return lock
    return None
