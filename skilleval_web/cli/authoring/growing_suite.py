"""A suite that commands add to. It remembers its sources, so a task that was deleted stays so."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from evals.commits.cache import cache_folder
from evals.documents import stable_hash
from evals.files import write_atomically
from evals.formats.editing import with_line_endings_of
from evals.formats.files.text import read_text
from evals.formats.findings import Findings, input_error
from evals.formats.limits import MAX_DOCUMENT_BYTES
from evals.formats.suites.tasks.appending import Entry, with_tasks
from evals.formats.syntax.parsing import parse_file

FilesOf = Callable[[str], Mapping[str, bytes]]

ADDED = "added"
_SOURCES = TypeAdapter(dict[str, str])


@dataclass(frozen=True)
class GrowingSuite:
    folder: Path

    @property
    def tasks_file(self) -> Path:
        return self.folder / "tasks.yaml"

    @property
    def sources_file(self) -> Path:
        return self.folder / "sources.json"

    def sources(self) -> dict[str, str]:
        """Say what has become of each source, by the id of its task. ADDED is final."""
        data = self.sources_file.read_bytes() if self.sources_file.exists() else b"{}"
        try:
            found = _SOURCES.validate_json(self._text(self.sources_file, data))
        except ValidationError as error:
            problem, fix = "it is no JSON object of texts", "Mend it, or delete it"
            raise input_error(str(self.sources_file), problem, fix) from error
        return found | dict.fromkeys(self._task_ids(), ADDED)

    def require_room(self) -> None:
        """Refuse a file that cannot be added to, before any call is paid for."""
        self.sources()
        with_tasks(self._tasks_text(), [{}], str(self.tasks_file))

    def note(self, outcomes: Mapping[str, str]) -> None:
        with self._locked():
            self._note(outcomes)

    def add(self, entries: Sequence[Entry], files_of: FilesOf = lambda _: {}) -> None:
        with self._locked():
            known = self.sources()
            if new := [each for each in entries if known.get(each["id"]) != ADDED]:
                text = with_tasks(self._tasks_text(), new, str(self.tasks_file))
                for each in new:
                    self._put(files_of(each["id"]))
                before = self.tasks_file.read_bytes() if self.tasks_file.exists() else b""
                write_atomically(self.tasks_file, with_line_endings_of(before, text).decode())
                self._note({})

    def _put(self, files: Mapping[str, bytes]) -> None:
        for name, data in files.items():
            if not (path := self.folder / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)

    def _note(self, outcomes: Mapping[str, str]) -> None:
        known = self.sources()
        known |= {name: each for name, each in outcomes.items() if known.get(name) != ADDED}
        write_atomically(self.sources_file, json.dumps(known, indent=2) + "\n")

    def _task_ids(self) -> list[str]:
        if not (text := self._tasks_text()).strip():
            return []
        suite = parse_file("tasks.yaml", text.encode(), str(self.tasks_file), Findings()).value
        tasks = suite.get("tasks") if isinstance(suite, dict) else None
        entries = tasks if isinstance(tasks, list) else []
        return [str(each["id"]) for each in entries if isinstance(each, dict) and "id" in each]

    def _tasks_text(self) -> str:
        file = self.tasks_file
        return self._text(file, file.read_bytes()) if file.exists() else ""

    @staticmethod
    def _text(file: Path, data: bytes) -> str:
        return read_text(data, str(file), MAX_DOCUMENT_BYTES)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The lock lies elsewhere, so that nobody commits it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(cache_folder("locks") / stable_hash(str(self.folder.resolve()))):
            yield
