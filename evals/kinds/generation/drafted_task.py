"""A task as a model wrote it. A faulty part is left out and named, since the rest was paid for."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator

from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import is_ignored, tidy_path
from evals.formats.findings import InputError, quoted
from evals.formats.skills.needs import HISTORY, USER, Need
from evals.formats.suites.graded.criteria_file import CORE_DIMENSIONS
from evals.formats.suites.named_files import workspace_path
from evals.formats.suites.suite import read_suite
from evals.formats.syntax.fields import Entry, Words, listed, one_or_more
from evals.kinds.generation import drafted_supplies
from evals.kinds.generation.drafted_supplies import DraftedCommit, DraftedService
from evals.kinds.generation.supplying import services_among
from judges.questions import UnusableReplyError
from judges.values import Text

WEIGHTS = dict(zip(CORE_DIMENSIONS, (30, 25, 20, 15, 10), strict=True))


_USUAL_USER = "Nothing beyond the request. Accepts any sensible suggestion."


@dataclass(frozen=True)
class Shared:
    """All of a draft's tasks have these."""

    needs: Sequence[Need] = ()
    mocks: dict[str, Any] = field(default_factory=dict)

    def as_entry(self) -> dict[str, Any]:
        user = {"user": {"knows": _USUAL_USER}} if USER in self.needs else {}
        return user | ({"mocks": self.mocks} if self.mocks else {})


class _File(Entry):
    path: Text = ""
    content: Text = ""


class _FilePattern(Entry):
    path: Text = ""
    pattern: Text = ""


class DraftedTask(Entry):
    """It takes every kind's reply, also from a provider that enforces no schema."""

    id: Words
    prompt: Words
    context: Text = ""
    files: Annotated[list[_File], BeforeValidator(one_or_more)] = []
    expectations: Annotated[list[Text], BeforeValidator(listed)] = []
    file_exists: Annotated[list[Text], BeforeValidator(listed)] = []
    file_contains: Annotated[list[_FilePattern], BeforeValidator(one_or_more)] = []
    correctness: Text = ""
    user_knows: Text = ""
    states: Annotated[list[DraftedService], BeforeValidator(one_or_more)] = []
    called: Annotated[list[Text], BeforeValidator(listed)] = []
    commits: Annotated[list[DraftedCommit], BeforeValidator(one_or_more)] = []

    @property
    def told_texts(self) -> list[str]:
        """Either arm may come to see these, besides the prompt and the starting files."""
        in_commits = (text for each in self.commits for text in (each.message, each.content))
        return [self.user_knows, *(each.about for each in self.states), *in_commits]

    def faulty_parts(self, shared: Shared) -> list[str]:
        return [
            *(f"the starting file {quoted(f.path)}" for f in self.files if not _is_usable(f)),
            *(name for name, key, check in self._checks(shared) if not _can_be_made(key, check)),
        ]

    def as_entry(self, shared: Shared) -> dict[str, Any]:
        """Give the task as a tasks.yaml writes it."""
        assertions: dict[str, list[object]] = {}
        for _, key, check in self._checks(shared):
            if _can_be_made(key, check):
                assertions.setdefault(key, []).append(check)
        knows = self.user_knows.strip() if USER in shared.needs else ""
        entry = {
            "id": self.id,
            "prompt": self.prompt,
            "context": self.context,
            "files": [{"path": path, "content": text} for path, text in self._files().items()],
            "setup": self._setup() if HISTORY in shared.needs else [],
            "user": knows and {"knows": knows},
            "mocks": drafted_supplies.own_mocks(services_among(shared.needs), self.states),
            "expectations": [each for each in self.expectations if each.strip()],
            "assertions": assertions,
            "not_honoured": self.faulty_parts(shared),
        }
        return {key: value for key, value in entry.items() if value}

    def as_folder(self) -> dict[str, str]:
        descriptions = CORE_DIMENSIONS | {
            "correctness": self.correctness or CORE_DIMENSIONS["correctness"]
        }
        dimensions = [
            {"name": name, "max_score": weight, "description": descriptions[name]}
            for name, weight in WEIGHTS.items()
        ]
        criteria = {"unreviewed": True, "dimensions": dimensions}
        files = self._files() | {
            "task.md": f"{self.prompt.strip()}\n",
            "criteria.json": json.dumps(criteria, indent=2, ensure_ascii=False) + "\n",
        }
        return {f"{self.id}/{path}": text for path, text in files.items()}

    def _files(self) -> dict[str, str]:
        return {workspace_path(file.path): file.content for file in self.files if _is_usable(file)}

    def _setup(self) -> list[str]:
        """A history with a part left out would tell another story, so a fault loses the task."""
        if not self.commits:
            raise UnusableReplyError("it has no `commits`")
        paths = {workspace_path(each.path) for each in self.commits if each.path}
        files = [{"path": path, "content": ""} for path in {*self._files(), *paths}]
        if any(map(is_ignored, paths)) or not _loads({"files": files}):
            raise UnusableReplyError("one of its commits has a path that cannot be used")
        return list(drafted_supplies.setup_of(self.commits))

    def _checks(self, shared: Shared) -> Iterator[tuple[str, str, object]]:
        """Give each check's name, its key under `assertions` and its value."""
        for path in self.file_exists:
            yield f"the check that {quoted(path)} exists", "file_exists", _glob(path)
        for each in self.file_contains:
            name = f"the check that {quoted(each.path)} matches {quoted(each.pattern)}"
            yield name, "file_contains", {"path": _glob(each.path), "pattern": each.pattern}
        for call in self.called if shared.mocks else ():
            pattern = drafted_supplies.call_pattern(call, shared.mocks)
            yield f"the check that {quoted(call)} is called", "called", pattern


def _glob(path: str) -> str:
    return "" if (tidy := tidy_path(path.strip())) == "." else tidy


def _is_usable(file: _File) -> bool:
    """A model chose the path, and the file may be written on somebody's disk."""
    path = workspace_path(file.path)
    return not is_ignored(path) and _loads({"files": [{"path": path, "content": ""}]})


def _can_be_made(key: str, check: object) -> bool:
    return _loads({"assertions": {key: [check]}})


def _loads(part: dict[str, object]) -> bool:
    """The reader of suites is the one judge of what a task may hold."""
    text = json.dumps({"tasks": [{"id": "any", "prompt": "Any", **part}]})
    try:
        read_suite(Bundle({"tasks.json": text.encode()}))
    except InputError:
        return False
    return True
