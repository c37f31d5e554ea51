"""What the readers of other tools' suites share: their input, and the task that they fill in."""

import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from evals.formats.files.bundle import Bundle
from evals.formats.files.text import read_text
from evals.formats.findings import Findings, quoted
from evals.formats.skills.frontmatter import split_frontmatter
from evals.formats.suites.checks import Checks
from evals.formats.suites.file_lists import FileList
from evals.formats.suites.file_source import STORE
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.syntax.document import Document, Place
from evals.formats.syntax.parsing import parse_file
from evals.formats.syntax.yaml_document import parse_yaml

_TAG = re.compile(r"[\w.:-]{1,60}")


@dataclass(frozen=True)
class Reading:
    bundle: Bundle
    findings: Findings
    files: SuiteFiles
    # These are the name and the folder's name of the skill under test, where it is known.
    skill_names: Collection[str] = ()
    # This is the path of the suite's own file, in a format that has one.
    main: str = ""
    # A plugin's skills may share one suite.
    is_shared: bool = False
    # These are the contents of the files that were read as part of the suite.
    originals: set[bytes] = field(default_factory=set)

    def parse(self, path: str) -> Document:
        self.originals.add(self.bundle.files[path])
        return parse_file(path, self.bundle.files[path], self.bundle.label(path), self.findings)

    def text_of(self, path: str) -> str:
        self.originals.add(self.bundle.files[path])
        return read_text(self.bundle.files[path], self.bundle.label(path))

    def markdown(self, path: str) -> tuple[Document, str]:
        """Give a file's frontmatter and its body."""
        source, body = split_frontmatter(text := self.text_of(path)) or ("", text)
        document = parse_yaml(source, self.bundle.label(path), self.findings)
        document.value = document.value or {}
        return document, body.strip()

    def hide(self, paths: Collection[str]) -> None:
        """Keep these files, which hold checks, from becoming starting files."""
        self.files.sources[0].hidden.update(paths)

    def is_the_skill(self, name: str) -> bool:
        return name in self.skill_names or not self.skill_names

    def task(self, checks: Checks, task_id: str, prompt: str) -> "Translated":
        checks = replace(checks, subject=f"task {quoted(task_id)}")
        starting = FileList(checks.document, checks.subject, self.files)
        hidden = FileList(checks.document, checks.subject, self.files, is_hidden=True)
        return Translated(task_id, prompt, checks, starting, hidden)


class WrittenTask(NamedTuple):
    """A reader gives one of these for each task, so that a fault in one spoils no other."""

    subject: str
    # It gives None for a task that is disabled, or is another skill's.
    translate: Callable[[], "Translated | None"]


@dataclass
class Translated:
    id: str
    prompt: str
    checks: Checks
    starting: FileList
    hidden: FileList
    context: str = ""
    asks_for_a_workspace: bool = False
    # These are its mock MCP servers, as a tasks.yaml writes them.
    servers: dict[str, Any] = field(default_factory=dict)
    # These are further keys of its entry, such as `setup` and `user`.
    fields: dict[str, Any] = field(default_factory=dict)
    # This is the file and the line that a message about the whole task names.
    origin: tuple[str, int | None] = field(init=False)

    def __post_init__(self) -> None:
        self.origin = (self.checks.document.file, self.checks.document.line(self.checks.place))

    def add_tags(self, written: object) -> None:
        """Vally's tags have names, and only their values are kept."""
        for each in written.values() if isinstance(written, dict) else [written]:
            words = (w for w in (each if isinstance(each, list) else [each]) if isinstance(w, str))
            tags = [*self.fields.get("tags", ()), *filter(_TAG.fullmatch, words)]
            self.fields["tags"] = list(dict.fromkeys(tags))

    def name_unclaimed_keys(self) -> None:
        checks = self.checks
        for document in checks.account.documents.values():
            is_own = document is checks.document
            others = checks.place[:1] if is_own else ()
            shared = checks.account.unclaimed(document, (), besides=others)
            own = checks.account.unclaimed(document, checks.place) if others else ()
            for place in own:
                checks.cannot_honour(_path(place[len(checks.place) :]))
            for place in shared:
                of = "" if is_own and not others else f" of {posixpath.basename(document.file)}"
                checks.cannot_honour(_path(place) + of)

    def entry(self) -> dict[str, Any]:
        """Give the task as a tasks.yaml writes it."""
        checks, weights = self.checks, self.checks.expectations.items()
        tests = {"command": checks.test_command, "files": self._files(self.hidden)}
        entry = {
            "id": self.id,
            "context": self.context,
            "prompt": self.prompt,
            "files": self._files(self.starting),
            **self.fields,
            "mocks": {"mcp": self.servers} if self.servers else None,
            "expectations": [
                text if w == 1 else {"text": text, "weight": w} for text, w in weights
            ],
            "assertions": checks.assertions,
            "verify": checks.test_commands and {key: each for key, each in tests.items() if each},
            "not_honoured": checks.not_honoured,
        }
        is_kept = {"files": self.asks_for_a_workspace}
        return {key: value for key, value in entry.items() if value or is_kept.get(key)}

    def _files(self, listed: FileList) -> list[object]:
        return [self._file(path, kept) for path, kept in listed.files.items()]

    def _file(self, path: str, kept: str) -> object:
        if not kept.startswith(f"{STORE}/"):
            return {"path": path, "content": self.starting.suite.stored[kept].decode()}
        source = kept.removeprefix(f"{STORE}/")
        return path if source == path else {"path": path, "source": source}


def _path(place: Place) -> str:
    """The same key of two items of a list is one thing that is lacking."""
    return quoted(".".join(step for step in place if isinstance(step, str)))
