"""Walks a history, and splits each commit into its tests and its solution."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from django.utils.text import slugify

from evals.formats.files.intake import is_ignored
from evals.formats.limits import MB
from evals.formats.repository.git import git
from judges.assertions import among
from judges.values import storable

MOST_FILES = 30
MOST_PATCH_BYTES = 40_000
MOST_TEST_BYTES = 2 * MB
_PLAIN_MODES = {"000000", "100644", "100755"}
_NAMED_AS_A_TEST = re.compile(
    r"(^|/)(test_[^/]*|[^/]*[._](test|spec)|tests?|[^/]*[a-z]Tests?)\.[a-z]{1,5}$"
)
_AMONG_TESTS = re.compile(
    r"(?i)(^|/)(tests?|specs?|e2e|testdata|__(tests|mocks|snapshots|fixtures)__)/"
    r"|(^|/)conftest\.py$|\.test-d\.ts$"
)
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|rb|go|rs|java|kt|cs|php|swift|exs?|sh|bats|c|cc|cpp)$")
_HELPS_TESTS = re.compile(r"(^|/)(conftest|__init__)\.py$|fixtures|\.test-d\.ts$")
_PROSE = re.compile(r"(?i)\.(md|mdx|rst|txt|adoc)$|^(docs?|\.github)/|^(change|news|authors)[^/]*$")


class PassedOver(StrEnum):
    """Each value completes a sentence that begins with a count of commits."""

    IN_THE_SUITE = "added before"
    MERGE = "merging branches"
    NO_PARENT = "with no parent here"
    NO_TESTS = "changing no test"
    NO_SOURCE = "changing no source"
    ELSEWHERE = "outside --path"
    TOO_LARGE = "too large"
    UNFIT_FILES = "with files that a suite cannot hold"
    PASSES_BEFORE = "whose tests pass without the change"
    FAILS_AFTER = "whose tests fail with the change"
    FLAKY = "whose tests gave two results"
    NOT_TRIED = "whose set-up or tests could not run"


@dataclass(frozen=True)
class Commit:
    repository: Path
    id: str
    parents: Sequence[str]
    # The suite may lie in this folder of the repository, and is no part of any change.
    suite_folder: str

    @property
    def task_id(self) -> str:
        subject = slugify(" ".join(self.message.partition("\n")[0].split()[:6]))
        return f"{self.id[:8]}-{subject[:50]}".rstrip("-_")

    @cached_property
    def message(self) -> str:
        message = git(self.repository, "cat-file", "commit", self.id).partition(b"\n\n")[2]
        return storable(message.decode(errors="replace")).strip()

    def why_unfit(self, globs: Sequence[str]) -> PassedOver | None:
        """With `globs`, it must change a source file that one of them matches."""
        if len(self.parents) != 1:
            return PassedOver.MERGE if self.parents else PassedOver.NO_PARENT
        if not self.runnable_tests:
            return PassedOver.NO_TESTS
        if not self.source_paths:
            return PassedOver.NO_SOURCE
        patterns = [each for glob in globs for each in (glob, f"{glob.rstrip('/')}/")]
        if globs and not any(among(self.source_paths, each) for each in patterns):
            return PassedOver.ELSEWHERE
        if len(self._changes) > MOST_FILES:
            return PassedOver.TOO_LARGE
        modes = {mode for mode, _ in self._changes.values()}
        if not (modes <= _PLAIN_MODES and all(map(str.isprintable, self._changes))):
            return PassedOver.UNFIT_FILES
        has_large_tests = sum(map(len, self.tests.values())) > MOST_TEST_BYTES
        return (
            PassedOver.TOO_LARGE if has_large_tests or len(self.patch) > MOST_PATCH_BYTES else None
        )

    @cached_property
    def tests(self) -> dict[str, bytes]:
        """The test files and their helpers that it adds or changes, as it leaves them."""
        blobs = {path: self._changes[path][1] for path in self._test_paths}
        return {path: git(self.repository, "cat-file", "blob", blobs[path]) for path in blobs}

    @property
    def runnable_tests(self) -> list[str]:
        """Some projects name a test by its folder alone."""
        code = [p for p in self._test_paths if _CODE.search(p) and not _HELPS_TESTS.search(p)]
        return [path for path in code if _NAMED_AS_A_TEST.search(path)] or code

    @property
    def source_paths(self) -> list[str]:
        return [path for path in self._solution_paths if not _PROSE.search(path)]

    @cached_property
    def patch(self) -> bytes:
        return self._diff(self._solution_paths, "--binary")

    def text_of_changes(self, paths: Collection[str]) -> str:
        return storable(self._diff(paths).decode(errors="replace"))

    def parent_has(self, word: str) -> bool:
        flags = ("-I", "--files-with-matches", "--word-regexp", "--fixed-strings")
        return bool(
            git(self.repository, "grep", *flags, "-e", word, self.parents[0], may_say_no=True)
        )

    @property
    def _test_paths(self) -> list[str]:
        kept = (path for path, (mode, _) in self._changes.items() if int(mode))
        return [path for path in kept if _is_a_test(path)]

    @property
    def _solution_paths(self) -> list[str]:
        return [path for path in self._changes if not _is_a_test(path)]

    @cached_property
    def _changes(self) -> dict[str, tuple[str, str]]:
        """Each path has its new mode and content. A renamed file is a removed and an added one."""
        raw = git(self.repository, "diff-tree", "-r", "-z", "--no-renames", *self.parents, self.id)
        entries = re.findall(r":\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0", os.fsdecode(raw))
        return {
            path: (mode, blob)
            for mode, blob, path in entries
            if not (is_ignored(path) or path.startswith(f"{self.suite_folder}/"))
        }

    def _diff(self, paths: Collection[str], *flags: str) -> bytes:
        asked = ("-r", "--patch", "--find-renames", *flags, *self.parents, self.id)
        return git(self.repository, "diff-tree", *asked, "--", *paths)


def commits_of(repository: Path, since: str, suite_folder: str) -> Iterator[Commit]:
    """Give those that HEAD has and the commit `since` has not, the newest first."""
    listed = git(repository, "rev-list", "--parents", "HEAD", *[f"^{since}"] * bool(since), "--")
    for commit, *parents in map(str.split, listed.decode().splitlines()):
        yield Commit(repository, commit, parents, suite_folder)


def is_shallow(repository: Path) -> bool:
    return git(repository, "rev-parse", "--is-shallow-repository").strip() == b"true"


def _is_a_test(path: str) -> bool:
    return bool(_AMONG_TESTS.search(path) or (_NAMED_AS_A_TEST.search(path) and _CODE.search(path)))
