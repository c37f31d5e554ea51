"""Finds where a history has ever held the skill, the suite, its hidden tests or its solutions."""

import json
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import IO

from filelock import FileLock

from evals.commits.git import git, streamed
from evals.commits.mirror import Mirror, present_in
from evals.documents import stable_hash
from evals.formats.skills.frontmatter import declared_name
from evals.workspace.git import blob_ids
from judges.values import Text, Value

CHUNK_BYTES = 1 << 16
# A shorter file, such as `{}`, is in many a project for reasons of its own.
TELLING_BYTES = 40
# Reports in this folder hold answers, and what the tests printed.
_RECORDS = ".skilleval"
_EVERY_CHANGE = ("--format=", "--raw", "-z", "-m", "--root", "--no-renames", "--no-abbrev")


class Secrets(Value):
    """These are one task's hidden tests and solution: by path in the workspace, git's ids."""

    tests: dict[Text, tuple[str, ...]] = {}
    solution: dict[Text, tuple[str, ...]] = {}
    # See `Revision.withheld` and `Revision.withheld_if_it_held`.
    suite_paths: tuple[Text, ...] = ()
    if_it_held: Text = ""


class Withheld(Value):
    skill_names: tuple[Text, ...] = ()
    # A skill at the top of a repository has these files among the project's own.
    skill_files: tuple[Text, ...] = ()
    # The arms' instruction files take the place of these.
    paths: tuple[Text, ...] = ()
    # These are git's ids for the suite's file and each SKILL.md.
    contents: tuple[str, ...] = ()
    # Another task's test or solution may well be the project's own past, so each has only its own.
    by_task: dict[Text, Secrets] = {}

    def paths_in(self, mirror: Mirror, commit: str, task_id: str) -> set[str]:
        """All versions of these files and folders are to be left out."""
        own = self.by_task.get(task_id, Secrets())
        secret = (blob for part in (own.tests, own.solution) for b in part.values() for blob in b)
        # Most edits are in no commit, and so need no new search.
        blobs = sorted(present_in(mirror.folder, {*self.contents, *secret}))
        asked = [commit, self.skill_names, self.skill_files, blobs, own.suite_paths, own.if_it_held]
        saved = mirror.folder / f"found-{stable_hash(asked)[:32]}"
        with FileLock(saved.with_suffix(".lock")):
            if not saved.exists():
                versions = _versions_of_the_suite(mirror, commit, own)
                wanted = {*blobs, *_telling(mirror, (blob for blob, _ in versions))}
                in_place = (("", path) for _, path in versions)
                found = sorted({*in_place, *self._search(mirror, commit, wanted)})
                saved.with_suffix(".new").write_text(json.dumps(found))
                saved.with_suffix(".new").replace(saved)
        copies = {(blob, path) for blob, path in json.loads(saved.read_text())}
        return {path for _, path in copies - _the_projects_own(own, copies)}.union(self.paths)

    def _search(self, mirror: Mirror, commit: str, blobs: Set[str]) -> Iterator[tuple[str, str]]:
        skill_files = set()
        for blob, path in _changes(mirror, commit):
            if posixpath.basename(path).lower() == "skill.md":
                skill_files.add((blob, path))
            if blob in blobs:
                yield blob, path
            if _RECORDS in (names := path.split("/")):
                yield "", "/".join(names[: names.index(_RECORDS) + 1])
        for blob, path in skill_files:
            folder = posixpath.dirname(path)
            if not {posixpath.basename(folder), _name(mirror, blob)}.isdisjoint(self.skill_names):
                places = [folder] if folder else [path, *self.skill_files]
                yield from (("", place) for place in places)


def _the_projects_own(own: Secrets, copies: Set[tuple[str, str]]) -> set[tuple[str, str]]:
    """A solution may restore an earlier file. Beside a new test, the others are its helpers."""

    def in_place(part: Mapping[str, Sequence[str]]) -> set[tuple[str, str]]:
        return {(blob, path) for path, blobs in part.items() for blob in blobs}

    found = {blob for blob, _ in copies}
    has_a_new_test = any(found.isdisjoint(blobs) for blobs in own.tests.values())
    return in_place(own.solution) | (in_place(own.tests) if has_a_new_test else set())


def _versions_of_the_suite(mirror: Mirror, commit: str, own: Secrets) -> set[tuple[str, str]]:
    """A suite that was moved is known, where it lay before, by the content that it moved with."""
    only = ["--full-history", "--", *(f":(literal){path}" for path in own.suite_paths)]
    versions = set(_changes(mirror, commit, *only)) if own.suite_paths else set()
    is_its_repository = own.if_it_held in ("", *(path for _, path in versions))
    return versions if is_its_repository else set()


def _telling(mirror: Mirror, blobs: Iterable[str]) -> set[str]:
    asked = "".join(f"{blob}\n" for blob in blobs).encode()
    listed = git(mirror.folder, "cat-file", "--batch-check", given=asked).decode().splitlines()
    sizes = {words[0]: int(words[2]) for words in map(str.split, listed) if words[1] == "blob"}
    return {blob for blob, size in sizes.items() if size >= TELLING_BYTES}


def _changes(mirror: Mirror, commit: str, *only: str) -> Iterator[tuple[str, str]]:
    """Give every content that a path has ever had, with that path."""
    with streamed(mirror.folder, "log", *_EVERY_CHANGE, commit, *only) as changes:
        fields = _fields(changes)
        for details, path in zip(fields, fields, strict=False):
            if (blob := details.split()[3]).strip("0"):
                yield blob, path


def telling_blob_ids(content: bytes) -> tuple[str, ...]:
    return blob_ids(content) if len(content.strip()) >= TELLING_BYTES else ()


def _name(mirror: Mirror, blob: str) -> str:
    # A submodule of that name has no content here.
    with suppress(IndexError):
        present = present_in(mirror.folder, [blob])[0]
        return declared_name(git(mirror.folder, "cat-file", "blob", present))
    return ""


def _fields(stream: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := stream.read(CHUNK_BYTES):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from map(os.fsdecode, filter(None, whole))
