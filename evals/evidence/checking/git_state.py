"""Hidden tests may ask git what an answer did, so undoing its changes must not alter the reply."""

import hashlib
import os
import re
import stat
from collections.abc import Collection

from evals.workspace import git
from evals.workspace.host_folder import HostFolder

CONFIG = ".git/config"
SECONDS_FOR_GIT = 60
_LONGEST_CONFIG = 100_000
# More would not fit a command line, and are no merge's doing.
_MOST_PATHS = 500
# Everyday commands write these, and none has git run a program or overlook a file.
_HARMLESS_SETTING = re.compile(
    r"(branch\..+\.(description|merge|rebase|remote)|remote\..+\.(fetch|pushurl|url)"
    r"|user\.(email|name))\n"
)


def has_harmless_config(workspace: HostFolder) -> bool:
    status = workspace.listing.entries.get(CONFIG)
    if not (status and stat.S_ISREG(status.st_mode) and status.st_size < _LONGEST_CONFIG):
        return False
    texts = workspace.start.get(CONFIG, b""), (workspace.root / CONFIG).read_bytes()
    before, after = (git.settings_in(text, workspace.home) for text in texts)
    if before is None or after is None:
        return False
    return all(map(_HARMLESS_SETTING.match, before ^ after))


def hide_from_git(workspace: HostFolder, paths: Collection[str]) -> None:
    """Have git go on taking these for unchanged, if the answer left them as its index has them.

    Git's own settings must be as they were, since git is run here.
    """
    entries = workspace.listing.entries
    plain = [path for path in paths if path in entries and stat.S_ISREG(entries[path].st_mode)]
    if not (0 < len(plain) <= _MOST_PATHS and workspace.has(".git/index")):
        return
    asked = ["git", "--literal-pathspecs", "ls-files", "--stage", "-z", "--", *plain]
    staged = re.findall(r"\d+ (\w+) 0\t([^\0]+)\0", _output_of(workspace, asked))
    clean = [path for blob, path in staged if path in plain and blob == _id_of(workspace, path)]
    if clean:
        _output_of(workspace, ["git", "update-index", "--skip-worktree", "--", *clean])


def _output_of(workspace: HostFolder, words: list[str]) -> str:
    """A sandbox may have no git, and then its tests cannot ask it either."""
    return os.fsdecode(workspace.run(words, SECONDS_FOR_GIT).output)


def _id_of(workspace: HostFolder, path: str) -> str:
    content = (workspace.root / path).read_bytes()
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
