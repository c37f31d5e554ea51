"""A run's owner is the server, or the one command-line process that works on it."""

import os
import secrets
import socket

import psutil

# A restarted container may have the same name and process id, but never this too.
_THIS_START = secrets.token_hex(4)


def this_process() -> str:
    return f"{os.getpid()}@{socket.gethostname()}#{_THIS_START}"


def has_died(owner: str) -> bool:
    """An owner's death is known at once on its own machine. Elsewhere, its lease has to run out."""
    pid, _, host = owner.partition("#")[0].partition("@")
    if host != socket.gethostname():
        return False
    if int(pid) == os.getpid():
        return owner != this_process()
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
