"""A repository's skills as they were at a git revision."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from evals.formats.findings import refusal
from evals.formats.intake import leaves_its_folder
from evals.formats.layout import CONFIG_FILE
from evals.formats.library import Member, read_copy, repository_at
from evals.formats.repository import Repository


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


def commits_to_compare(folder: Path, ref: str) -> tuple[str, str]:
    """The ref's commit, and the one at which the working branch left it."""
    try:
        commit = git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GitError as error:
        problem = f"git knows no commit `{ref}` here ({error})"
        raise refusal(str(folder), problem, "Fetch it first; in CI, fetch all history") from error
    try:
        fork = git(folder, "merge-base", commit.decode().strip(), "HEAD")
    except GitError:  # a shallow clone
        fork = commit
    return commit.decode().strip(), fork.decode().strip()


def library_at(repository: Repository, under: Path, commit: str, label: str) -> list[Member]:
    """With the config file and the suites of that commit too."""
    root = repository.root
    inner = Path(os.path.relpath(under.resolve(), root.resolve()))
    with TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        # Through an index of its own, as `git archive` would leave out what is export-ignored.
        index = {"GIT_INDEX_FILE": str(scratch / "index")}
        try:
            top = Path(os.fsdecode(git(root, "rev-parse", "--show-toplevel").rstrip(b"\n")))
            copy = scratch / top.name / root.resolve().relative_to(top.resolve())

            def check_out(*paths: str) -> None:
                files = git(root, "ls-files", "-z", "--", *paths, given=b"", **index)
                flags = ("-z", "--stdin", "--force", f"--prefix={scratch / top.name}/")
                git(root, "checkout-index", *flags, given=files, **index)

            git(root, "read-tree", commit, given=b"", **index)
            check_out(CONFIG_FILE, str(inner), *(str(above / "evals") for above in inner.parents))
            inside = [p for p in repository_at(copy).suites.values() if not leaves_its_folder(p)]
            # A suite's starting files may lie beside it.
            check_out(CONFIG_FILE, *(str(Path(path).parent) for path in inside))
        except GitError as error:
            raise refusal(str(under), f"git failed: {error}", "Check the repository") from error
        return read_copy(copy, str(inner), label)
