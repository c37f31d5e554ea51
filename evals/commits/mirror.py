"""A mirror holds commits with their whole histories. Each object is in it once."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock

from evals.commits.cache import cache_folder
from evals.commits.git import GitError, git, line, streamed
from evals.documents import stable_hash

GB = 1024**3
MOST_FILES = 200_000
MOST_BYTES = 4 * GB
MOST_HISTORY_BYTES = 4 * GB
# A folder's files are stored as they are, whatever its .gitattributes say.
_NO_CONVERSION = "* -text -ident -filter -working-tree-encoding\n"


class TooLargeError(GitError):
    pass


class Mirror:
    def __init__(self, url: str = "") -> None:
        """Each URL has its own, so that naming a commit gives a suite nobody else's code."""
        self.folder = cache_folder("mirrors") / (stable_hash(url)[:16] if url else "own")
        self.lock = FileLock(f"{self.folder}.lock", is_singleton=True)
        # This tells `prune` that somebody still uses the mirrors.
        os.utime(self.folder.parent)
        self.attributes = self.folder / "info/attributes"
        if not self.attributes.exists():
            with self.lock:
                self.attributes.parent.mkdir(parents=True, exist_ok=True)
                git(self.folder, "init", "--quiet", "--bare", "--template=")
                self.attributes.write_text(_NO_CONVERSION)

    @property
    def objects(self) -> Path:
        return self.folder / "objects"

    def has(self, commit: str) -> bool:
        return (self.folder / "refs/kept" / commit).exists()

    def keep(self, commits: Collection[str]) -> None:
        """Vouch for commits whose objects have arrived. One that lacks any raises GitError."""
        git(self.folder, "rev-list", "--objects", "--quiet", *commits, "--not", "--all")
        for commit in commits:
            check_size(self.folder, commit)
            with self.lock:
                git(self.folder, "update-ref", f"refs/kept/{commit}", f"{commit}^{{commit}}")

    def unpack(self, pack: IO[bytes], commits: Collection[str]) -> None:
        limit = f"--max-input-size={MOST_HISTORY_BYTES}"
        git(self.folder, "index-pack", "--stdin", limit, given=pack)
        self.keep(commits)

    def copy_from(self, repository: Path, commits: Collection[str], *, is_whole: bool) -> None:
        """Only a whole repository can tell which of its objects are here already."""
        with self.lock:
            if new := [each for each in commits if not self.has(each)]:
                kept = line(self.folder, "for-each-ref", "--format=%(objectname)", "refs/kept")
                known = present_in(repository, kept.split()) if is_whole else []
                with packed(repository, new, known) as pack:
                    self.unpack(pack, new)

    def sharing_history(self, commits: Collection[str], among: Iterable[str]) -> list[str]:
        """Give those that are of the same repository as one of the commits."""
        return [
            each
            for each in sorted(present_in(self.folder, among))
            if git(self.folder, "merge-base", each, *commits, may_say_no=True)
        ]

    def commit_files(self, folder: Path, paths: Iterable[str]) -> str:
        """Make a commit of these files of a folder. Its own index spares reading them again."""
        index = self.folder / f"index-{stable_hash(os.fsencode(folder).hex())[:16]}"
        places = {"GIT_DIR": self.folder, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": index}
        variables = {name: str(path) for name, path in places.items()}
        wanted = set(map(os.fsencode, paths))

        def update(flag: str, names: Iterable[bytes]) -> None:
            listed = b"".join(name + b"\0" for name in sorted(names))
            command = ("-c", "core.compression=1", "update-index", flag, "-z", "--stdin")
            git(folder, *command, given=listed, variables=variables)

        with self.lock:
            known = git(folder, "ls-files", "-z", variables=variables).split(b"\0")[:-1]
            update("--force-remove", set(known) - wanted)
            update("--add", wanted)
            tree = line(folder, "write-tree", variables=variables)
            commit = line(self.folder, "commit-tree", "-m", "Start", tree)
            if not self.has(commit):
                self.keep([commit])
        return commit


@contextmanager
def packed(
    repository: Path, commits: Iterable[str], beyond: Iterable[str] = ()
) -> Iterator[IO[bytes]]:
    """Give a pack of what the commits reach, less what those in `beyond` reach."""
    revisions = "".join(f"{each}\n" for each in [*commits, *(f"^{each}" for each in beyond)])
    # Looking for new deltas would take time, and memory that grows with the files.
    flags = ("--quiet", "--revs", "--stdout", "--delta-base-offset", "--window=0")
    with streamed(repository, "pack-objects", *flags, given=revisions.encode()) as pack:
        yield pack


def present_in(repository: Path, objects: Iterable[str]) -> list[str]:
    asked = "".join(f"{each}\n" for each in objects).encode()
    found = git(repository, "cat-file", "--batch-check=%(objectname)", given=asked).decode()
    return [each for each in found.splitlines() if not each.endswith(" missing")]


def tree_of(repository: Path, commit: str) -> list[tuple[str, int]]:
    """Give each file's mode and size."""
    listed = git(repository, "ls-tree", "-r", "-l", "-z", commit).split(b"\0")[:-1]
    details = (each.partition(b"\t")[0].decode().split() for each in listed)
    return [(mode, int(size) if size.isdigit() else 0) for mode, *_, size in details]


def check_size(repository: Path, commit: str) -> None:
    sizes = [size for _, size in tree_of(repository, commit)]
    check_limits(len(sizes), sum(sizes))


def check_limits(files: int, size: int) -> None:
    if files > MOST_FILES:
        raise TooLargeError(f"it has more than {MOST_FILES:,} files")
    if size > MOST_BYTES:
        raise TooLargeError(f"its files come to more than {MOST_BYTES / GB:g} GB")
