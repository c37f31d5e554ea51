"""Both arms' files, lined up by path so that a page can set them side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from evals.reports.evidence.files import MadeFile

MOST_ROWS = 60


@dataclass(frozen=True)
class FileRow:
    path: str
    # Each arm comes with its file of that path, if it has one.
    cells: list[tuple[object, MadeFile | None]]

    @property
    def is_rendered(self) -> bool:
        return any(file and file.rendering for _, file in self.cells)


@dataclass(frozen=True)
class FileRows:
    rows: list[FileRow]
    left_out: int

    @classmethod
    def of(
        cls, arms: Sequence[tuple[object, Sequence[MadeFile]]], *, is_whole: bool = False
    ) -> Self:
        """Documents and images come first, since the diff shows nothing of them."""
        by_path = [(arm, {file.path: file for file in files}) for arm, files in arms]
        paths = {path for _, files in by_path for path in files}
        rows = [FileRow(path, [(arm, files.get(path)) for arm, files in by_path]) for path in paths]
        rows.sort(key=lambda row: (not row.is_rendered, row.path.count("/"), row.path))
        shown = rows if is_whole else rows[:MOST_ROWS]
        return cls(shown, len(rows) - len(shown))
