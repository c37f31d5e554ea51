"""Mirrors and starting states are kept in one folder, and can be made again."""

import os
from pathlib import Path

CACHE_VARIABLE = "SKILLEVAL_CACHE"


def cache_path() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "skilleval")
    return Path(os.environ.get(CACHE_VARIABLE) or usual).expanduser().resolve()


def cache_folder(name: str) -> Path:
    """It holds people's code, so no other user may enter it."""
    (folder := cache_path() / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
