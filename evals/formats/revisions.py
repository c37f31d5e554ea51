"""A repository's skills as they were at a git revision."""

import os
import re
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from evals.formats.findings import InputError, input_error
from evals.formats.intake import leaves_its_folder, tidy_path
from evals.formats.layout import CONFIG_FILE
from evals.formats.repository import Repository
from evals.formats.repository_skills import RepositorySkill, read_copy, repository_at


class GitError(Exception):
    pass


def git(folder: Path, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
    try:
        result = subprocess.run(
            ["git", "--literal-pathspecs", *arguments],
            cwd=folder,
            input=given,
            env=os.environ | variables,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror})") from error
    if result.returncode:
        raise GitError(result.stderr.decode(errors="replace").strip().partition("\n")[0])
    return result.stdout


def commit_of(folder: Path, ref: str) -> str:
    try:
        commit = git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GitError as error:
        problem = f"git knows no commit `{ref}` here ({error})"
        raise input_error(
            str(folder), problem, "Fetch it first; in CI, fetch all history"
        ) from error
    return commit.decode().strip()


def fork_from(folder: Path, commit: str) -> str | None:
    """Give the commit where HEAD forked from `commit`, or None if the clone is too shallow."""
    try:
        return git(folder, "merge-base", commit, "HEAD").decode().strip()
    except GitError:
        return commit if commit in parents_of_head(folder) else None


def parents_of_head(folder: Path) -> list[str]:
    """Read HEAD's parents from the commit's text, since a shallow clone hides them elsewhere."""
    with suppress(GitError):
        header = git(folder, "cat-file", "commit", "HEAD").partition(b"\n\n")[0]
        return re.findall(r"(?m)^parent (\w+)$", header.decode(errors="replace"))
    return []


def library_at(
    repository: Repository, under: Path, commit: str, label: str
) -> list[RepositorySkill]:
    """Read the skills under a folder as they were at `commit`, with its config file and suites.

    Skills that have since gone from elsewhere are included, as they may have moved in.
    """
    root = repository.root
    inner = repository.relative(under)
    with TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        # A separate index is used, because `git archive` would leave out what is export-ignored.
        indexed = partial(git, root, GIT_INDEX_FILE=str(scratch / "index"))
        try:
            top = Path(os.fsdecode(git(root, "rev-parse", "--show-toplevel").rstrip(b"\n")))
            prefix = scratch / "files" / top.name
            copy = prefix / root.resolve().relative_to(top.resolve())

            def check_out(*paths: str | PurePosixPath) -> None:
                files = indexed("ls-files", "-z", "--", *map(str, paths))
                flags = ("-z", "--stdin", "--force", f"--prefix={prefix}/")
                indexed("checkout-index", *flags, given=files)

            indexed("read-tree", commit)
            folders = [PurePosixPath(inner), *_gone(root, inner, indexed("ls-files", "-z"))]
            check_out(*folders, *{above / "evals" for each in folders for above in each.parents})
            check_out(CONFIG_FILE)
            mapped = (tidy_path(path) for path in _mapped_suites(copy))
            # A suite's starting files may lie beside it.
            if beside := {PurePosixPath(p).parent for p in mapped if not leaves_its_folder(p)}:
                check_out(*beside)
        except GitError as error:
            raise input_error(str(under), f"git failed: {error}", "Check the repository") from error
        return [member for each in folders for member in read_copy(copy, str(each), label)]


def _gone(root: Path, inner: str, listing: bytes) -> list[PurePosixPath]:
    """Give the skill folders outside `inner` that the working tree no longer has."""
    paths = (PurePosixPath(os.fsdecode(path)) for path in listing.split(b"\0"))
    gone = [p.parent for p in paths if p.name.lower() == "skill.md" and not (root / p).exists()]
    outermost = (folder for folder in gone if not set(folder.parents) & set(gone))
    return [folder for folder in outermost if not folder.is_relative_to(inner)]


def _mapped_suites(copy: Path) -> list[str]:
    """Give the suite paths in the copy's config file, or remove that file if it is invalid.

    A change that mends the config file must not be refused for the fault that it mends.
    """
    try:
        return list(repository_at(copy).suites.values())
    except InputError:
        (copy / CONFIG_FILE).unlink()
        return []
