"""Hidden tests may ask git what an answer did, so undoing its changes must not alter the reply."""

import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from evals.workspace import git
from evals.workspace.host_folder import HostFolder

CONFIG = ".git/config"
SECONDS_FOR_GIT = 60
_LONGEST_CONFIG = 100_000
# More would not fit a command line, and are no merge's doing.
_MOST_PATHS = 500
# Everyday commands write these, and none has git run a program or overlook a file.
_HARMLESS_SETTING = re.compile(
    r"(branch\..+\.(description|gh-merge-base|merge|pushremote|rebase|remote)"
    r"|remote\..+\.(fetch|pushurl|url)|pull\.(ff|rebase)|push\.(autosetupremote|default)"
    r"|user\.(email|name))\n"
)
_ADDRESS_OF_A_REMOTE = re.compile(r"remote\.(.+)\.(?:push)?url\n")
# The filter has the index keep its content for each file, and take only the new size and time.
# Git trusts those only if the index is a second younger than the file. It never does for an empty
# file or another mode, so what it still sees gets a flag, though that can block a change of branch.
_ACCEPTING_AS_UNCHANGED = """
attributes=$(mktemp) && echo '* filter=staged' > "$attributes" && sleep 1.1
git -c core.attributesFile="$attributes" -c filter.staged.clean='git cat-file blob :0:%f' \
  -c core.fileMode=false update-index -- "$@"
touch .git/index
git --literal-pathspecs diff-files --name-only -z -- "$@" |
  git update-index --assume-unchanged -z --stdin
rm "$attributes"
"""


def has_harmless_config(workspace: HostFolder) -> bool:
    status = workspace.listing.entries.get(CONFIG)
    if not (status and stat.S_ISREG(status.st_mode) and status.st_size < _LONGEST_CONFIG):
        return False
    texts = workspace.start.get(CONFIG, b""), (workspace.root / CONFIG).read_bytes()
    before, after = (git.settings_in(text, workspace.home) for text in texts)
    if before is None or after is None:
        return False
    # With a given remote pointed elsewhere, a test would find there what was never pushed.
    is_redirected = _remotes_in(before) & _remotes_in(before ^ after)
    return not is_redirected and all(map(_HARMLESS_SETTING.match, before ^ after))


@contextmanager
def unseen_by_git(workspace: HostFolder, paths: Collection[str]) -> Iterator[None]:
    """These are about to be undone. Any that git takes for unchanged now, it will afterwards.

    Git's own settings must be as they were, since git is run here.
    """
    if not (0 < len(paths) <= _MOST_PATHS and workspace.has(".git/index")):
        yield
        return
    listed = _output_of(workspace, "git", "--literal-pathspecs", "ls-files", "-sz", "--", *paths)
    staged = {path: blob for blob, path in re.findall(r"\d+ (\w+) 0\t([^\0]+)\0", listed)}
    entries = workspace.listing.entries
    removed = [path for path in paths if path not in entries and path not in staged]
    plain = (path for path in paths if path in entries and stat.S_ISREG(entries[path].st_mode))
    clean = {p for p in plain if staged.get(p) == git.blob_id((workspace.root / p).read_bytes())}
    yield
    workspace.exclude(removed)
    if restored := sorted(filter(workspace.has, clean)):
        _output_of(workspace, "bash", "-c", _ACCEPTING_AS_UNCHANGED, "bash", *restored)
    if gone := sorted(clean.difference(restored)):
        _output_of(workspace, "git", "update-index", "--assume-unchanged", "--", *gone)


def _remotes_in(settings: Collection[str]) -> set[str]:
    return {found[1] for found in map(_ADDRESS_OF_A_REMOTE.match, settings) if found}


def _output_of(workspace: HostFolder, *words: str) -> str:
    """A sandbox may have no git, and then its tests cannot ask it either."""
    return os.fsdecode(workspace.run(words, SECONDS_FOR_GIT).output)
