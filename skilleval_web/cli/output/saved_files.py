"""`show --files`: an agent named these files, so none may leave the folder or replace another."""

import re
from pathlib import Path
from urllib.parse import quote

from evals.numbers import counted
from evals.reports.evidence.files import legible
from evals.reports.evidence.schema import PairEntry
from evals.workspace.folders import is_behind_link
from skilleval_web.cli.output.console import CommandError, warn
from skilleval_web.cli.reading.pair_sources import Fetch


class SavedFiles:
    """Each file goes to RUN/TASK/round-N/SIDE/PATH within the folder."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise CommandError(f"--files: {folder} is not a folder.")
        self._folder = folder
        self.saved = 0
        self.refused = 0

    @property
    def summary(self) -> str:
        if not (self.saved or self.refused):
            return "There are no files to write."
        refused = f"; {self.refused:,} could not be written" if self.refused else ""
        return f"Saved {counted(self.saved, 'file')} in {self._folder}{refused}."

    def save(self, pair: PairEntry, fetch: Fetch) -> None:
        for side, arm in pair.arms.items():
            for number, file in enumerate(arm.files):
                if file.size is None:
                    continue
                names = [pair.run_id, pair.task_id, f"round-{pair.round}", side]
                path = Path(*map(_harmless, [*names, *file.path.split("/")]))
                if problem := self._write(path, fetch(side, number)):
                    warn(f"{self._folder / path} was not written: {problem}.")
                    self.refused += 1
                else:
                    self.saved += 1

    def _write(self, within: Path, content: bytes) -> str:
        """Write a new file, or say why not. One that already has this content is left as it is."""
        try:
            # The folder itself may be a link, since its user named it.
            root = self._folder.resolve()
            path = root / within
            if is_behind_link(root, path):
                return "it would go through a link"
            if path.exists():
                is_alike = path.is_file() and path.stat().st_size == len(content)
                return "" if is_alike and path.read_bytes() == content else "another file is there"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
        except OSError as error:
            return error.strerror or str(error)
        except (RuntimeError, UnicodeError):
            return "this machine cannot hold such a path"
        return ""


def _harmless(name: str) -> str:
    """Make a name stand for one new step down, on any system, and never for git's records."""
    name = re.sub(r"[/\\:]", lambda found: quote(found[0], safe=""), legible(name))
    if name.lower().rstrip(". ") in ("", ".git"):
        return name.replace(".", "%2E").replace(" ", "%20") or "_"
    return name
