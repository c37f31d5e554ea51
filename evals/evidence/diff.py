"""Two states of a workspace as a git diff.

Git is shown numbered copies in a folder of their own, so no name, attribute, ignore rule or
repository that the agent made has any say.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from evals.evidence import limits
from evals.formats.files.text import as_text
from evals.numbers import counted
from evals.workspace import git
from evals.workspace.changes import Changes, FileState, is_by_product

_BRANCH = re.compile(rb"ref: refs/heads/([\w./+-]{1,100})\n")
_MODES = {"file": "100644", "program": "100755", "link": "120000", "described": "100644"}


class Diff(NamedTuple):
    text: str
    # These files were made or changed, and the text does not show all of that.
    unreadable: list[str]
    # It tells only of installed packages, another branch or a new worktree.
    is_only_preparation: bool


def diff(changes: Changes, scratch: Path, rendered: Collection[str]) -> Diff:
    """The files that are `rendered` are shown to the judge in another way, and are only named."""
    work = changes.work
    old, new = _files(changes.before), _files(work)
    changed = [path for path in work if path in old or path in new]
    paths = sorted(changed[: limits.DIFF_FILES])
    others = changed[limits.DIFF_FILES :]
    pairs = [(old.get(path), new.get(path)) for path in paths]
    compared = [
        (None, None) if path in rendered else pair for path, pair in zip(paths, pairs, strict=True)
    ]
    bodies = _bodies(compared, scratch) if pairs else []
    parts = [
        _part(path, *pair, body) for path, pair, body in zip(paths, pairs, bodies, strict=True)
    ]
    if more := len(others) + changes.left_out:
        parts.append(f"[{more:,} more files changed: {', '.join(map(_quoted, others))}]\n")
    for folder, count in sorted(changes.installed.items()):
        parts.append(f"[{counted(count, 'file')} of installed packages in {_quoted(folder)}]\n")
    parts += _notes_on_git(changes)
    fitted = _fitted(parts)
    whole = {path for path, part, shown in zip(paths, parts, fitted, strict=False) if part == shown}
    made = (path for path in changed if path in new and not is_by_product(path))
    in_the_diff = (path for path in made if path not in rendered)
    unreadable = [path for path in in_the_diff if path not in whole or not _is_text(new[path])]
    has_work = changed or more or changes.of_worktrees.keys() & changes.before.keys()
    return Diff("".join(fitted), unreadable[: limits.DIFF_FILES], bool(parts and not has_work))


def _notes_on_git(changes: Changes) -> Iterator[str]:
    """Without these, a change of branch would look like work that was done or destroyed."""
    for folder in sorted(set(changes.of_worktrees.values())):
        is_gone = any(path.startswith(folder) for path in changes.before)
        what = "was removed" if is_gone else "was made; its unchanged copies are not shown"
        yield f"[The git worktree {_quoted(folder)} {what}]\n"
    heads = (each.get(".git/HEAD") for each in (changes.before, changes.after))
    old, new = (head and _BRANCH.fullmatch(head.data) for head in heads)
    if old and new:
        yield (
            f"[It began on the branch {old[1].decode()} and ended on {new[1].decode()}, so this "
            "diff includes any difference between the two]\n"
        )


def _is_text(entry: FileState) -> bool:
    return entry.kind != "described" and as_text(entry.data) is not None


def _files(entries: Mapping[str, FileState | None]) -> dict[str, FileState]:
    return {path: entry for path, entry in entries.items() if entry and entry.kind != "folder"}


def _bodies(pairs: list[tuple[FileState | None, FileState | None]], scratch: Path) -> list[str]:
    with TemporaryDirectory(dir=scratch) as folder:
        for side, name in enumerate(("old", "new")):
            Path(folder, name).mkdir()
            for number, pair in enumerate(pairs):
                Path(folder, name, str(number)).write_bytes(_content(pair[side]))
        output = git.compare(Path(folder), "old", "new").decode(errors="replace")
    _, *pieces = re.split(r"(?m)^diff --git a/old/(\d+) .*\n", output)
    bodies = dict(zip(pieces[::2], pieces[1::2], strict=True))
    return [bodies.get(str(number), "") for number in range(len(pairs))]


def _content(entry: FileState | None) -> bytes:
    if entry is None:
        return b""
    if entry.kind == "described":
        return b"[not shown: " + entry.data + b"]\n"
    # One NUL in a comment would make git hide the whole file as binary.
    with suppress(UnicodeDecodeError):
        return entry.data.decode().replace("\0", "\ufffd").encode()
    return entry.data


def _part(path: str, old: FileState | None, new: FileState | None, body: str) -> str:
    old_name = _quoted(f"a/{path}")
    new_name = _quoted(f"b/{path}")
    header = f"diff --git {old_name} {new_name}\n"
    old_mode = _MODES[old.kind] if old else ""
    new_mode = _MODES[new.kind] if new else ""
    if not old_mode:
        header += f"new file mode {new_mode}\n"
        old_name = "/dev/null"
    elif not new_mode:
        header += f"deleted file mode {old_mode}\n"
        new_name = "/dev/null"
    elif old_mode != new_mode:
        header += f"old mode {old_mode}\nnew mode {new_mode}\n"
    _, start, hunks = body.partition("\n@@ ")
    if start:
        return f"{header}--- {old_name}\n+++ {new_name}{start}{hunks}"
    return f"{header}Binary files {old_name} and {new_name} differ\n" if body else header


def _quoted(path: str) -> str:
    return path if path.isprintable() and '"' not in path else json.dumps(path)


def _fitted(parts: list[str]) -> list[str]:
    """Fit the parts in the limit by cutting the longest, so one big file cannot hide the rest."""
    room = limits.DIFF_CHARACTERS
    fitted = list(parts)
    for done, index in enumerate(sorted(range(len(parts)), key=lambda index: len(parts[index]))):
        fitted[index] = limits.shortened(parts[index], max(0, room // (len(parts) - done) - 50))
        room -= len(fitted[index])
    return fitted
