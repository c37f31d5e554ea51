"""A suite's paths are followed only if its files were read from this machine's own folders."""

from pathlib import Path
from typing import NamedTuple


class Location(NamedTuple):
    folder: Path
    # A copy of an earlier commit stands for this folder, and HEAD then means that commit.
    original: Path
    head: str = ""

    def inner(self, path: str) -> "Location":
        return self._replace(folder=self.folder / path, original=self.original / path)
