"""Pinned packages from npm."""

import os
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.support.commands import program


def installed(name, *pinned):
    """Install them once for a machine, where the user that root's commands run as can get."""
    folder = Path("/tmp", f"skilleval-tests-{os.getuid()}-{name}")
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
            subprocess.run([program("npm"), "install", *flags, *pinned], check=True, umask=0o022)
            (folder / "installed").touch()
    return folder / "node_modules"
