"""A workspace gets a repository of its own, with only what its branches reach."""

from collections.abc import Sequence
from pathlib import Path

from evals.commits.git import borrowing, git, line, rewritten
from evals.commits.mirror import Mirror, packed
from evals.workspace.git import new_repository
from judges.tasks import Revision


def check_out(root: Path, revision: Revision, without: Sequence[str]) -> None:
    branches = revision.branches
    new_repository(root, revision.branch)
    with borrowing(Mirror(revision.url).objects) as scratch:
        branches = rewritten(scratch, branches, list(without)) if without else branches
        with packed(scratch, branches.values()) as pack:
            git(root, "index-pack", "--stdin", given=pack)
    for name, commit in branches.items():
        git(root, "-c", "core.logAllRefUpdates=false", "update-ref", f"refs/heads/{name}", commit)
    if revision.branch in branches:
        git(root, "read-tree", "--reset", "-u", "HEAD")


def add_folder(root: Path, path: str, commit: str, without: Sequence[str]) -> None:
    """Git writes the files, as it follows no link that is in their way."""
    with borrowing(Mirror().objects) as scratch:
        variables = {"GIT_DIR": str(scratch), "GIT_WORK_TREE": str(root)}
        (scratch / "info").mkdir()
        (scratch / "info/attributes").write_bytes(Mirror().attributes.read_bytes())
        kept = rewritten(scratch, {"main": commit}, list(without)) if without else {"main": commit}
        for each in kept.values():
            prefix = [] if path == "." else [f"--prefix={path}/"]
            line(root, "read-tree", *prefix, each, variables=variables)
            line(root, "checkout-index", "--all", "--force", variables=variables)
