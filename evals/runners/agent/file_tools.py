"""The tools that read, write and edit files. They run on the host, so they follow no link."""

import errno
import posixpath
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from evals.runners.agent import limits
from evals.runners.agent.changes import is_behind_link, is_work
from evals.runners.tool_loop import ToolError
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH, OverfullError, folders_in, walk
from evals.sandbox.limits import PATH_BYTES

MAX_LISTED = 300
CUT_MARK = "\n[… cut here:"
# Any other error is the host's, such as a full disk.
_MISTAKES = {
    errno.EACCES,
    errno.EEXIST,
    errno.EILSEQ,
    errno.EISDIR,
    errno.ENAMETOOLONG,
    errno.ENOENT,
    errno.ENOTDIR,
}


def read_file(path: str, home: Path) -> str:
    with _mistakes_told(path):
        target = _locate(path, home)
        status = target.lstat()
        if stat.S_ISDIR(status.st_mode):
            return listing(_files_in(target))
        _require_plain_file(path, target)
        with target.open(encoding="utf-8", errors="replace", newline="") as file:
            text = file.read(limits.READ_CHARACTERS)
            rest = f"{CUT_MARK} the file has {status.st_size:,} bytes]" if file.read(1) else ""
    return text + rest or "(an empty file)"


def write_file(path: str, content: str, home: Path) -> str:
    with _mistakes_told(path):
        target = _locate(path, home)
        root, _ = folders_in(home)
        data = content.encode()
        if not target.is_relative_to(root):
            raise ToolError(f"{path} is read-only.")
        if not is_work(target.relative_to(root).as_posix()):
            raise ToolError(f"{path} is among git's own files or in a cache.")
        if len(data) > limits.KEPT_BYTES:
            raise ToolError(f"The content is over {limits.KEPT_BYTES:,} bytes.")
        if target.exists():
            _require_plain_file(path, target)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
    return f"Wrote {len(data):,} bytes to {path}."


def edit_file(path: str, old_text: str, new_text: str, home: Path) -> str:
    with _mistakes_told(path):
        target = _locate(path, home)
        if target.lstat().st_size > limits.KEPT_BYTES:
            raise ToolError(f"{path} is over {limits.KEPT_BYTES:,} bytes.")
        _require_plain_file(path, target)
        content = target.read_bytes()
    write_file(path, edited(path, content, old_text, new_text), home)
    return f"Edited {path}."


def edited(path: str, content: bytes, old_text: str, new_text: str) -> str:
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        raise ToolError(f"{path} is not UTF-8 text.") from error
    # A model writes plain line ends, whatever the file has.
    if "\r\n" in text and "\r" not in old_text + new_text:
        old_text, new_text = old_text.replace("\n", "\r\n"), new_text.replace("\n", "\r\n")
    if (count := text.count(old_text)) != 1:
        raise ToolError(f"`old_text` occurs {count:,} times in {path}, and must occur once.")
    return text.replace(old_text, new_text)


def listing(paths: Iterable[str]) -> str:
    found = sorted(filter(is_work, paths), key=lambda path: (path.count("/"), path))
    lines = sorted(found[:MAX_LISTED])
    if len(found) > MAX_LISTED:
        lines.append(f"[… and {len(found) - MAX_LISTED:,} more: read a folder to list it]")
    return limits.shortened("\n".join(lines), limits.OUTPUT_CHARACTERS) or "(no files)"


def _files_in(folder: Path) -> Iterator[str]:
    with suppress(OverfullError):
        yield from (path for path, status in walk(folder) if not stat.S_ISDIR(status.st_mode))


def _locate(path: str, home: Path) -> Path:
    if "\0" in path or len(path.encode()) > PATH_BYTES:
        raise ToolError("The path is too long, or holds a NUL.")
    seen = PurePosixPath(posixpath.normpath(posixpath.join(WORKSPACE_PATH, path)))
    for name, root in zip((WORKSPACE_PATH, SKILLS_PATH), folders_in(home), strict=True):
        if seen.is_relative_to(name):
            target = root / seen.relative_to(name)
            if is_behind_link(root, target):
                raise ToolError(f"{path} leads through a symbolic link, which is not followed.")
            return target
    raise ToolError(f"{path} is outside the workspace.")


def _require_plain_file(path: str, target: Path) -> None:
    # Opening a pipe would wait for ever.
    if not target.is_file():
        raise ToolError(f"{path} is not a plain file.")


@contextmanager
def _mistakes_told(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _MISTAKES:
            raise
        raise ToolError(f"{path}: {error.strerror}.") from error
