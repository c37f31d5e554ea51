"""This module reads a folder from disk, and follows no link out of it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evals.formats.intake import Intake, is_ignored


def read_folder(root: Path, intake: Intake, only: Iterable[str] = (".",)) -> dict[str, bytes]:
    """Read the files under the resolved path `root`, or just the files and folders in `only`."""
    admitted = {}
    for path in _walk(root, only, intake):
        if name := intake.admit(path.relative_to(root).as_posix(), path.stat().st_size):
            admitted[name] = path
    return {name: admitted[name].read_bytes() for name in sorted(admitted)}


def _walk(root: Path, only: Iterable[str], intake: Intake) -> Iterator[Path]:
    data_folder = Path(os.environ.get("SKILLEVAL_HOME") or ".skilleval").expanduser().resolve()

    def is_private(path: Path) -> bool:
        in_data_folder = path.is_relative_to(data_folder) and not root.is_relative_to(data_folder)
        return in_data_folder or is_ignored(path.relative_to(root).as_posix())

    def in_evals(path: Path) -> bool:
        return "evals" in path.relative_to(root).as_posix().lower().split("/")

    def may_follow(link: Path, target: Path) -> bool:
        # Links to folders can loop, and one into evals/ would bring the answers into the skill.
        is_own_file = target.is_relative_to(root) and not is_private(target) and target.is_file()
        return is_own_file and (in_evals(link) or not in_evals(target))

    seen = {root / name for name in only if os.path.lexists(root / name)}
    waiting = sorted(seen)
    while waiting:
        path = waiting.pop()
        if is_private(path):
            continue
        target = Path(os.path.realpath(path))
        if (path.is_symlink() or target != path) and not may_follow(path, target):
            intake.skip_link(path.relative_to(root).as_posix())
        elif target.is_file():
            yield path
        elif target.is_dir():
            with os.scandir(path) as entries:
                for child in (Path(entry) for entry in entries):
                    if child not in seen:
                        seen.add(child)
                        waiting.append(child)
                    intake.check_entry_count(len(seen))
