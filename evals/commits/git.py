"""Git runs without the user's configuration, and with no way to reach a remote."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

PATIENCE_SECONDS = 3600
SUBMODULE_MODE = "160000"
IDENTITY = {
    "GIT_AUTHOR_NAME": "Agent",
    "GIT_AUTHOR_EMAIL": "agent@example.invalid",
    "GIT_COMMITTER_NAME": "Agent",
    "GIT_COMMITTER_EMAIL": "agent@example.invalid",
}
# These give a commit the same id each time that it is made.
FIXED_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
_ISOLATED = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    # A partial clone would fetch what it lacks, with a program that its own config names.
    "GIT_ALLOW_PROTOCOL": "none",
}
_SETTINGS = ("core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0")


class GitError(Exception):
    pass


def git(
    folder: Path,
    *arguments: str,
    given: bytes | IO[bytes] = b"",
    variables: Mapping[str, str] | None = None,
    seconds: float = PATIENCE_SECONDS,
    may_say_no: bool = False,
) -> bytes:
    """With `may_say_no`, exit code 1 is an answer, as when two files differ."""
    with _started(folder, arguments, given, variables or {}) as (process, errors):
        try:
            output, _ = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git took more than {seconds:g} seconds") from error
        if not (may_say_no and process.returncode == 1 and (output or not errors.tell())):
            _require_success(process, errors)
    return output


def line(folder: Path, *arguments: str, variables: Mapping[str, str] | None = None) -> str:
    return os.fsdecode(git(folder, *arguments, variables=variables)).removesuffix("\n")


@contextmanager
def streamed(folder: Path, *arguments: str, given: bytes = b"") -> Iterator[IO[bytes]]:
    """Give an output that may be too large to hold. It must be read to its end."""
    with _started(folder, arguments, given, {}) as (process, errors):
        assert process.stdout
        yield process.stdout
        process.wait()
        _require_success(process, errors)


@contextmanager
def borrowing(objects: Path) -> Iterator[Path]:
    """Give a scratch repository that has another's objects, and none of its refs or settings."""
    with TemporaryDirectory(prefix="skilleval-git-") as name:
        git(folder := Path(name), "init", "--quiet", "--bare", "--template=")
        (folder / "objects/info/alternates").write_bytes(os.fsencode(f"{objects}\n"))
        yield folder


def rewritten(repository: Path, branches: Mapping[str, str], without: list[str]) -> dict[str, str]:
    """Write the branches' histories anew without these paths, and give their new commits.

    A commit that had no other change is dropped, and so is a branch that had no other commit.
    """
    for name, commit in branches.items():
        git(repository, "update-ref", f"refs/old/{name}", commit)
    renamed = "--refspec=refs/old/*:refs/new/*"
    paths = [".", *(f":(exclude,literal){path}" for path in without)] if without else []
    flags = ("--no-data", "--full-history", "--reencode=no", renamed, "--glob=refs/old")
    with streamed(repository, "fast-export", *flags, "--", *paths) as history:
        git(repository, "fast-import", "--quiet", "--date-format=raw-permissive", given=history)
    listed = line(
        repository, "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/new"
    )
    return dict(each.split() for each in listed.splitlines())


@contextmanager
def _started(
    folder: Path, arguments: tuple[str, ...], given: bytes | IO[bytes], more: Mapping[str, str]
) -> Iterator[tuple[subprocess.Popen[bytes], IO[bytes]]]:
    if (program := shutil.which("git")) is None:
        raise GitError("git is not installed")
    variables = IDENTITY | FIXED_DATES | _ISOLATED | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    settings = [word for each in _SETTINGS for word in ("-c", each)]
    with TemporaryFile() as stdin, TemporaryFile() as errors:
        if isinstance(given, bytes):
            stdin.write(given)
            stdin.seek(0)
        with subprocess.Popen(
            [program, *settings, *arguments],
            cwd=folder,
            env={**variables, **more},
            stdin=stdin if isinstance(given, bytes) else given,
            stdout=subprocess.PIPE,
            stderr=errors,
            # Ctrl-C lets answers in flight end, so it must not reach git.
            start_new_session=True,
        ) as process:
            try:
                yield process, errors
            finally:
                process.kill()


def _require_success(process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
    if process.returncode:
        errors.seek(0)
        said = " ".join(errors.read(2000).decode(errors="replace").split())
        raise GitError(said.removeprefix("fatal: ")[:500] or f"exit code {process.returncode}")
