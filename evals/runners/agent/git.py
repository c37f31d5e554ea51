"""This module runs git on the host, without the user's configuration.

It never runs git in a folder that an agent has worked in.
"""

import os
import shutil
import subprocess
from pathlib import Path

from evals.providers.errors import FatalError, ProviderError
from evals.sandbox.interface import GIT_IDENTITY

PATIENCE_SECONDS = 120
_ENVIRONMENT = GIT_IDENTITY | {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    # Fixed dates give the first commit the same id in a replay.
    "GIT_AUTHOR_DATE": "2000-01-01T00:00:00Z",
    "GIT_COMMITTER_DATE": "2000-01-01T00:00:00Z",
}


def start_repository(folder: Path) -> None:
    _git(folder, "init", "--quiet", "--template=", "--initial-branch=main")
    _git(folder, "add", "--all", "--force")
    _git(folder, "-c", "maintenance.auto=false", "commit", "--allow-empty", "--message=Start")


def compare(parent: Path, old: str, new: str) -> bytes:
    return _git(parent, "diff", "--no-index", "--no-renames", old, new, also_fine=1)


def _git(folder: Path, *arguments: str, also_fine: int = 0) -> bytes:
    program = shutil.which("git")
    if program is None:
        raise FatalError("Coding tasks need git. Install it, and resume the run.")
    try:
        done = subprocess.run(
            [program, *arguments],
            cwd=folder,
            env=_ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(folder.parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
            # Ctrl-C lets answers in flight end, so it must not reach git.
            start_new_session=True,
        )
    except subprocess.TimeoutExpired as error:
        raise ProviderError(f"git took more than {PATIENCE_SECONDS} seconds.") from error
    if done.returncode not in (0, also_fine) or (done.returncode and not done.stdout):
        raise ProviderError(f"git failed: {done.stderr.decode(errors='replace').strip()[-500:]}")
    return done.stdout
