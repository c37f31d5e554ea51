"""A repository's skills as they were at a git revision."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from evals.formats.files.disk import read_folder
from evals.formats.files.intake import Intake, leaves_its_folder, tidy_path
from evals.formats.files.layout import CONFIG_FILE, SUITE_FILES
from evals.formats.files.location import Location
from evals.formats.files.outside import Neighbourhood, top_of_plugin
from evals.formats.findings import InputError, input_error
from evals.formats.repository.checkout import Checkout
from evals.formats.repository.discovery import Repository, home_of_instructions
from evals.formats.repository.git import GitError, git, listed, top_of
from evals.formats.repository.skills import (
    Reader,
    RepositorySkill,
    read_copy,
    read_library,
    repository_at,
)
from evals.formats.skills.instructions import usual_name, with_imports
from evals.formats.skills.shared_files import shared_files
from evals.formats.suites.other_tools import places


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


def lost_execute_bits(under: Path, commit: str) -> list[Path]:
    changes = _mode_changes(under, commit)
    return [path for old, new, path in changes if (old, new) == ("100755", "100644")]


def changed_links(under: Path, commit: str) -> list[Path]:
    """Give the links that are new since the commit, or lead elsewhere now."""
    tracked = (path for _, _, path in _mode_changes(under, commit))
    untracked = (under.resolve() / name for name in listed(under, "--others", "--exclude-standard"))
    return [path for path in (*tracked, *untracked) if path.is_symlink()]


def _mode_changes(under: Path, commit: str) -> list[tuple[str, str, Path]]:
    """Give each changed file's mode at the commit, its mode now, and its path now."""
    raw = git(under, "diff-index", "--raw", "-z", "--find-renames", "--relative", commit)
    entries = re.findall(rb":(\d+) (\d+) \w+ \w+ (?:R\d+\0[^\0]*|[A-Z])\0([^\0]*)\0", raw)
    folder = under.resolve()
    return [(old.decode(), new.decode(), folder / os.fsdecode(name)) for old, new, name in entries]


def library_at(
    repository: Repository, under: Path, commit: str, label: str, read: Reader = read_library
) -> list[RepositorySkill]:
    """Read the skills under a folder as they were at `commit`, with its config file and suites.

    Skills that have since gone from elsewhere are included, as they may have moved in.
    """
    root = repository.root.resolve()
    inner = PurePosixPath(repository.relative(under))
    with TemporaryDirectory() as scratch:
        try:
            top = top_of(root)
            checkout = Checkout(top, commit, Path(scratch).resolve() / top.name)
            copy = checkout.copy / root.relative_to(top)
            files = (file.relative_to(copy) for file in checkout.files if file.is_relative_to(copy))
            folders = [inner, *_gone(root, inner, files)]
            checkout.add([copy / CONFIG_FILE, *(copy / folder for folder in folders)])
            checkout.add_ignored_files(each.resolve() for each in repository.skill_folders(under))
            checkout.add(f for f in checkout.files if f.match(places.PLUGIN_MANIFEST))
            _add_what_they_name(checkout, [copy / folder for folder in folders])
            own, shared = _suite_places(copy, folders, checkout.files)
            checkout.add(own | shared)
            # Build outputs among a task's fixtures must not pass for edited starting files.
            today = (root / each.relative_to(copy) for each in own if copy in each.parents)
            checkout.add_ignored_files(each for each in today if each.resolve() == each)
        except (GitError, OSError) as error:
            fix = "Check the repository; in CI, fetch all history"
            raise input_error(str(under), f"git failed: {error}", fix) from error
        copy_of = Location(copy, root, head=commit)
        found = (
            one for each in folders for one in read_copy(copy, str(each), label, copy_of, read)
        )
        return list({member.folder: member for member in found}.values())


def _add_what_they_name(checkout: Checkout, folders: list[Path]) -> None:
    """A skill may share files with its plugin, and an instruction file may import others."""

    def files_at(top: Path, path: str) -> dict[str, bytes]:
        checkout.add([top / path])
        return Neighbourhood(top).files_at(path)

    def content_of(path: str) -> bytes | None:
        return files_at(checkout.copy, path).get(path)

    for skill in (
        s.resolve() for each in folders for s in Repository(checkout.copy).skill_folders(each)
    ):
        if (top := top_of_plugin(skill)) and top.is_relative_to(checkout.copy):
            with suppress(InputError):
                own = read_folder(skill, Intake(str(skill)))
                shared_files(own, skill.relative_to(top).as_posix(), partial(files_at, top))
    for file in checkout.files:
        if usual_name(file.name) and file.is_file():
            with_imports(file.relative_to(checkout.copy).as_posix(), content_of)


def _suite_places(
    copy: Path, folders: Iterable[PurePosixPath], files: list[Path]
) -> tuple[set[Path], set[Path]]:
    """Give the places outside the skills where a suite of their own may lie, or a shared one."""
    skills = [skill for each in folders for skill in Repository(copy).skill_folders(copy / each)]
    mapped = (tidy_path(path) for path in _mapped_suites(copy))
    # A suite's starting files may lie beside it.
    beside = {(copy / path).parent for path in mapped if not leaves_its_folder(path)}
    parents = {above for skill in skills for above in skill.resolve().parents}
    cases = {above / Repository(copy).cases_place(above) for above in parents}
    names = {skill.resolve().name for skill in skills}
    tests = {f.parent for f in files if places.skill_folder_of(f.as_posix()) in names}
    named = {above / "evals" / skill.name for skill in skills for above in skill.resolve().parents}
    homes = {home_of_instructions(f) for f in files if usual_name(f.name) and f.is_file()}
    beside |= {f.parent for f in files if f.parent in homes and f.name in SUITE_FILES}
    return beside | tests | named, cases | {above / "evals" for above in parents | homes}


def _gone(root: Path, inner: PurePosixPath, files: Iterable[Path]) -> list[PurePosixPath]:
    """Give the skill folders outside `inner` that the working tree no longer has."""
    paths = (PurePosixPath(file.as_posix()) for file in files)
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
