"""The commit that a pull request is compared with."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from evals.formats.repository.git import GitError, git
from evals.formats.repository.revisions import commit_of, fork_from, parents_of_head
from skilleval_web.action.event import is_privileged


def fetched_base(folder: Path, pull: dict[str, Any]) -> str:
    """Give the base commit, fetching it because the usual checkout holds only one commit.

    If fetching fails, the command that runs next says what to do.
    """
    base = str(pull["base"]["sha"])
    parents = parents_of_head(folder)
    # GitHub's trial merge may rest on a newer commit than the event names.
    if parents[1:] == [pull["head"]["sha"]] and _is_githubs_merge(folder, parents[0], pull):
        base = parents[0]
    with suppress(GitError):
        if not _has(folder, base):
            git(folder, "fetch", "--no-tags", "--depth=1", "--end-of-options", "origin", base)
        if fork_from(folder, base) is None:
            wanted = (base, commit_of(folder, "HEAD"))
            git(folder, "fetch", "--no-tags", "--unshallow", "--end-of-options", "origin", *wanted)
    return base


def _is_githubs_merge(folder: Path, first_parent: str, pull: dict[str, Any]) -> bool:
    """A stranger could push a merge of their own, to have its first parent taken for the base."""
    if not is_privileged() or first_parent == os.environ.get("GITHUB_SHA"):
        return True
    return commit_of(folder, "HEAD") == pull.get("merge_commit_sha")


def _has(folder: Path, commit: str) -> bool:
    try:
        git(folder, "cat-file", "-e", "--end-of-options", f"{commit}^{{commit}}")
    except GitError:
        return False
    return True
