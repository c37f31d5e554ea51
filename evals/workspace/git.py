"""Git runs on the host without the user's configuration, and never where an agent has worked."""

import hashlib
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from evals.commits.git import GitError, git
from evals.providers.errors import FatalError, ProviderError

# A copy of a workspace has other inodes, for which git would read every file again. Nothing may
# repack its history either, as the limit on a file's size could stop that halfway.
_SETTINGS = "[core]\n\tcheckStat = minimal\n\ttrustctime = false\n[gc]\n\tauto = 0\n"


def new_repository(folder: Path, branch: str = "main") -> None:
    _git(folder, "init", "--quiet", "--template=", f"--initial-branch={branch}")
    with (folder / ".git/config").open("a") as config:
        config.write(_SETTINGS)


def start_repository(folder: Path, *, packed: bool = False) -> None:
    """Commit all its files. A pack is much quicker to copy than a file for each object."""
    new_repository(folder)
    into_a_pack = ["-c", "core.bigFileThreshold=0", "-c", "core.compression=1"] * packed
    _git(folder, *into_a_pack, "add", "--all", "--force")
    _git(folder, "commit", "--quiet", "--allow-empty", "--message=Start")


def compare(parent: Path, old: str, new: str) -> bytes:
    return _git(parent, "diff", "--no-index", "--no-renames", old, new)


def ignored(rules: bytes, paths: list[str], scratch: Path) -> set[str]:
    """Give the paths that a .gitignore with these rules names."""
    with TemporaryDirectory(dir=scratch) as name:
        _git(folder := Path(name), "init", "--quiet", "--template=")
        (folder / ".gitignore").write_bytes(rules)
        # With `./` before it, a name that begins with a colon is no instruction to git.
        listed = b"".join(os.fsencode(f"./{path}\0") for path in paths)
        found = _git(folder, "check-ignore", "--no-index", "--stdin", "-z", given=listed)
    return {os.fsdecode(path).removeprefix("./") for path in found.split(b"\0")}


def settings_in(config: bytes, scratch: Path) -> set[str] | None:
    """Give each key with its value on the next line, or None if git cannot read them."""
    try:
        listed = git(scratch, "config", "--file=-", "--no-includes", "--list", "-z", given=config)
    except GitError:
        return None
    return set(os.fsdecode(listed).split("\0"))


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def blob_ids(content: bytes) -> tuple[str, ...]:
    """Git may hold a file with other line ends than the checkout that it was read from."""
    return tuple(map(blob_id, dict.fromkeys([content, content.replace(b"\r\n", b"\n")])))


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    if not shutil.which("git"):
        raise FatalError("Coding tasks need git. Install it, and resume the run.")
    try:
        return git(folder, *arguments, given=given, may_say_no=True)
    except GitError as error:
        raise ProviderError(f"git failed: {error}") from error
