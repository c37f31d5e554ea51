"""What a suite names on this machine, a repository or a large folder, is copied to the mirror."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from evals.commits.git import SUBMODULE_MODE, GitError, borrowing, git, line, rewritten
from evals.commits.mirror import Mirror, TooLargeError, check_limits, check_size, tree_of
from evals.formats.files.intake import is_ignored
from judges.tasks import Revision

# The Action sets this where the checkout is a stranger's. Only that commit's past is then trusted.
BASE_VARIABLE = "SKILLEVAL_BASE_COMMIT"
_TRUNKS = ("main", "master")


class SourceError(Exception):
    def __init__(self, problem: str, fix: str) -> None:
        self.problem, self.fix = problem, fix


def top_above(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def revision_at(top: Path, ref: str, head: str = "") -> Revision:
    """`head` is the commit that HEAD stands for, if not its own."""
    if not (top / ".git").exists():
        raise SourceError(
            "is not the top folder of a git repository",
            "Give the folder that holds .git, or list a plain folder under `files`",
        )
    source = _Source(top)
    try:
        branches = source.copied(source.branches_at(ref or "HEAD", head))
    except (GitError, OSError) as error:
        fix = "Check it with `git fsck`. A partial clone must first fetch all that it lacks"
        if isinstance(error, TooLargeError):
            fix = "Make a smaller one of the part that the tasks need"
        raise SourceError(f"cannot be used, as {error}", fix) from error
    (branch, commit), *others = branches.items()
    return Revision(commit=commit, branch=branch, other_branches=dict(others))


def parts_left_out(commit: str) -> Iterator[str]:
    """Name what a checkout of the commit would have to fetch from elsewhere."""
    mirror = Mirror().folder
    if any(mode == SUBMODULE_MODE for mode, _ in tree_of(mirror, commit)):
        yield "submodules, which are left as empty folders"
    search = ("grep", "-l", "-F", "filter=lfs", commit, "--", ":(glob)**/.gitattributes")
    if git(mirror, *search, may_say_no=True):
        yield "Git LFS files, which are left as pointers"


def commit_of_folder(folder: Path, without: Collection[Path]) -> str:
    """Private files are left out, as from any folder. Links are kept, and never followed."""
    try:
        sizes = dict(files_in(folder))
        for path in (each for each in without if each.is_relative_to(folder)):
            sizes.pop(path.relative_to(folder).as_posix(), None)
        check_limits(len(sizes), sum(sizes.values()))
        return Mirror().commit_files(folder, sizes)
    except (GitError, OSError) as error:
        raise SourceError(f"cannot be used, as {error}", "Keep only what the task needs") from error


def files_in(folder: Path, prefix: str = "") -> Iterator[tuple[str, int]]:
    """Give the path and the size of each file and link."""
    with os.scandir(folder) as entries:
        for entry in (each for each in entries if not is_ignored(each.name)):
            if entry.is_dir(follow_symlinks=False):
                yield from files_in(Path(entry), f"{prefix}{entry.name}/")
            elif entry.is_symlink() or entry.is_file():
                yield prefix + entry.name, entry.stat(follow_symlinks=False).st_size


class _Source:
    """Git only looks up names in it. Its objects are read through a scratch repository."""

    def __init__(self, top: Path) -> None:
        self.top = top

    def branches_at(self, ref: str, head: str) -> dict[str, str]:
        """The branch to check out comes first. The trunk is given as it was where that left it."""
        base = self._commit(os.environ.get(BASE_VARIABLE, ""))
        if head := self._commit(head) or base:
            ref = re.sub(r"^(HEAD|@)(?=$|[~^])", head, ref)
        if not (commit := self._commit(ref) or self._commit(f"origin/{ref}")):
            raise self._unknown(ref)
        if base and self._ask("merge-base", base, commit) != commit:
            problem = f"has `{ref}` outside the history of the pull request's base"
            raise SourceError(problem, "Name a commit that has been merged")
        names = (self._full_name(each) for each in (ref, f"origin/{ref}"))
        branch = re.fullmatch(r"refs/(?:heads|remotes/[^/]+)/(.+)", next(filter(None, names), ""))
        if not branch or branch[1] in _TRUNKS:
            return {branch[1] if branch else _TRUNKS[0]: commit}
        for trunk in _TRUNKS:
            tip = self._commit(f"refs/heads/{trunk}") or self._commit(f"origin/{trunk}")
            if fork := tip and self._ask("merge-base", tip, commit):
                return {branch[1]: commit, trunk: fork}
        return {branch[1]: commit}

    def copied(self, branches: dict[str, str]) -> dict[str, str]:
        mirror = Mirror()
        if self._ask("rev-parse", "--show-object-format") != "sha1":
            raise SourceError("does not name its objects by SHA-1", "List its files under `files`")
        if not (self._is_shallow or any(not mirror.has(each) for each in branches.values())):
            return branches
        with borrowing(self._own_path("objects")) as scratch:
            check_size(scratch, next(iter(branches.values())))
            if self._is_shallow:
                # Its oldest commits become first ones, so that every history in a mirror is whole.
                (scratch / "shallow").write_bytes(self._own_path("shallow").read_bytes())
                whole = rewritten(scratch, branches, without=[])
                branches = {name: whole[name] for name in branches}
                (scratch / "shallow").unlink()
            mirror.copy_from(scratch, set(branches.values()), is_whole=not self._is_shallow)
        return branches

    @cached_property
    def _is_shallow(self) -> bool:
        return self._own_path("shallow").exists()

    def _unknown(self, ref: str) -> SourceError:
        if self._is_shallow:
            fix = "Run `git fetch --unshallow --tags`; in GitHub Actions, set fetch-depth: 0"
            return SourceError(f"is a shallow clone, and lacks `{ref}`", fix)
        return SourceError(f"has no commit `{ref}`", "Correct `ref`, or fetch that commit")

    def _own_path(self, name: str) -> Path:
        return self.top / line(self.top, "--git-dir=.git", "rev-parse", "--git-path", name)

    def _commit(self, ref: str) -> str:
        return ref and self._ask("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def _full_name(self, ref: str) -> str:
        return self._ask("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", ref)

    def _ask(self, *arguments: str) -> str:
        with suppress(GitError):
            return line(self.top, "--git-dir=.git", *arguments)
        return ""
