"""Runs git in the user's own repository, with their configuration."""

import os
import subprocess
from pathlib import Path

from evals.commits.git import GitError as GitError

# Git sets these for its hooks, and they would override the folder that each call names.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# A downloaded folder's own configuration could name any program, and any folder could pose as a
# bare repository to bring such a configuration.
_DISTRUST = ("-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit")


def git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    index: Path | None = None,
    may_say_no: bool = False,
) -> bytes:
    """With `may_say_no`, exit code 1 is an answer, as when a search finds nothing."""
    variables = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
    if index:
        variables["GIT_INDEX_FILE"] = str(index)
    try:
        result = subprocess.run(
            ["git", "--literal-pathspecs", *_DISTRUST, *arguments],
            cwd=folder,
            input=given,
            env=variables,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror})") from error
    if result.returncode and not (may_say_no and result.returncode == 1):
        raise GitError(result.stderr.decode(errors="replace").strip().partition("\n")[0])
    return result.stdout


def top_of(folder: Path) -> Path:
    top = git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n")
    return Path(os.fsdecode(top)).resolve()


def listed(folder: Path, *arguments: str, index: Path | None = None) -> list[str]:
    """Give the lines of `git ls-files`."""
    output = git(folder, "ls-files", "-z", *arguments, index=index)
    return [os.fsdecode(line) for line in output.split(b"\0") if line]
