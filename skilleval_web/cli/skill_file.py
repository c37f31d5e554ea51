"""The file on disk that `--write` puts an edit into."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evals.formats import layout
from evals.formats.bundle import Bundle
from evals.formats.editing import in_the_manner_of
from evals.formats.skill import Skill, locate_skill
from evals.plans.options import OptionError
from skilleval_web.cli.console import CommandError


@dataclass(frozen=True)
class SkillFile:
    path: Path
    measured: bytes

    @classmethod
    def of(cls, skill: Skill, source: Path) -> Self:
        """Find the file that the skill was read from, and refuse one that cannot be written."""
        path, measured = source, skill.files["SKILL.md"]
        if source.is_dir():
            bundle = Bundle.from_path(source)
            folders = layout.outermost_folders(bundle.files, holding="SKILL.md")
            path = source.joinpath(*folders[:1], locate_skill(bundle)[1])
        if not path.is_file() or path.read_bytes() != measured:
            raise OptionError("write", f"It cannot write into {source}. Unpack the skill first.")
        if not os.access(path, os.W_OK):
            raise OptionError("write", f"{path} is read-only.")
        return cls(path, measured)

    def replace(self, text: str) -> None:
        """It is written in place, which keeps its permissions, its owner and any link to it."""
        try:
            with self.path.open("r+b") as file:
                if file.read() != self.measured:
                    raise CommandError(
                        f"{self.path} has changed since it was measured, so nothing was written."
                    )
                file.seek(0)
                file.write(in_the_manner_of(self.measured, text))
                file.truncate()
        except OSError as error:
            raise CommandError(f"Cannot write {self.path}: {error.strerror}.") from error
