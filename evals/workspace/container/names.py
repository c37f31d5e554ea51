"""A container's name says which process started it, so that what a dead one left can be found."""

import os
import re
import secrets
import socket

import psutil

from evals.documents import stable_hash

_NAME = re.compile(r"skilleval-(\w{8})-(\d+)-\w+")


def new_name() -> str:
    return f"skilleval-{_this_machine()}-{os.getpid()}-{secrets.token_hex(6)}"


def is_abandoned(name: str) -> bool:
    """Several machines may share an engine, and each can only vouch for its own processes."""
    found = _NAME.fullmatch(name)
    if not found or found[1] != _this_machine():
        return False
    try:
        return psutil.Process(int(found[2])).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _this_machine() -> str:
    return stable_hash(socket.gethostname())[:8]
