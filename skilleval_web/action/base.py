"""The commit that a pull request is compared with."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from evals.formats.git import GitError, git
from evals.formats.revisions import fork_from, parents_of_head


def fetched_base(folder: Path, pull: dict[str, Any]) -> str:
    """Give the base commit, fetching it because the usual checkout holds only one commit.

    If fetching fails, the command that runs next says what to do.
    """
    base = str(pull["base"]["sha"])
    parents = parents_of_head(folder)
    # GitHub's trial merge may rest on a newer commit than the event names.
    if parents[1:] == [pull["head"]["sha"]]:
        base = parents[0]
    with suppress(GitError):
        if not _has(folder, base):
            git(folder, "fetch", "--no-tags", "--depth=1", "--end-of-options", "origin", base)
        if fork_from(folder, base) is None:
            wanted = (base, pull["head"]["sha"])
            git(folder, "fetch", "--no-tags", "--unshallow", "--end-of-options", "origin", *wanted)
    return base


def _has(folder: Path, commit: str) -> bool:
    try:
        git(folder, "cat-file", "-e", "--end-of-options", f"{commit}^{{commit}}")
    except GitError:
        return False
    return True
