"""What the readers of other tools' suites share: their input, and the task that they fill in."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from evals.formats.files.bundle import Bundle
from evals.formats.findings import Findings, quoted
from evals.formats.suites.checks import Checks
from evals.formats.suites.file_lists import FileList
from evals.formats.suites.file_source import STORE
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.syntax.document import Document, Place
from evals.formats.syntax.parsing import parse_file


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

    def parse(self, path: str) -> Document:
        return parse_file(path, self.bundle.files[path], self.bundle.label(path), self.findings)

    def hide(self, paths: Collection[str]) -> None:
        """Keep these files, which hold checks, from becoming starting files."""
        self.files.sources[0].hidden.update(paths)

    def is_the_skill(self, name: str) -> bool:
        return name in self.skill_names or not self.skill_names

    def task(self, document: Document, place: Place, task_id: str, prompt: str) -> "Translated":
        subject = f"task {quoted(task_id)}"
        checks = Checks(document, place, subject)
        return Translated(task_id, prompt, checks, FileList(document, subject, self.files))


@dataclass
class Translated:
    id: str
    prompt: str
    checks: Checks
    starting: FileList
    context: str = ""
    asks_for_a_workspace: bool = False
    # This is the file and the line that a message about the whole task names.
    origin: tuple[str, int | None] = field(init=False)

    def __post_init__(self) -> None:
        self.origin = (self.checks.document.file, self.checks.document.line(self.checks.place))

    def entry(self) -> dict[str, Any]:
        """Give the task as a tasks.yaml writes it."""
        files = [self._file(path, kept) for path, kept in self.starting.files.items()]
        weights = self.checks.expectations.items()
        entry = {
            "id": self.id,
            "context": self.context,
            "prompt": self.prompt,
            "files": files,
            "expectations": [
                text if w == 1 else {"text": text, "weight": w} for text, w in weights
            ],
            "assertions": self.checks.assertions,
            "not_honoured": self.checks.not_honoured,
        }
        is_kept = {"files": self.asks_for_a_workspace}
        return {key: value for key, value in entry.items() if value or is_kept.get(key)}

    def _file(self, path: str, kept: str) -> object:
        if not kept.startswith(f"{STORE}/"):
            return {"path": path, "content": self.starting.suite.stored[kept].decode()}
        source = kept.removeprefix(f"{STORE}/")
        return path if source == path else {"path": path, "source": source}


def name_other_keys(checks: Checks, known: Collection[str], of: str = "") -> None:
    """Name each key at the checks' place that the reader does not know, as it may be a check."""
    for key in checks.document.keys_at(checks.place):
        if key not in known and checks.document.at((*checks.place, key)):
            checks.cannot_honour(f"{quoted(key)} of {of}" if of else quoted(key))


def add_tool_use(checks: Checks, tool: str, *, wanted: bool) -> None:
    """Of another agent's tools, only its shell and its loading of a skill match one of ours."""
    if tool.lower() == "bash":
        checks.command(r"\S", wanted=wanted)
    elif tool.lower() == "skill":
        checks.loads_skill(wanted=wanted)
    else:
        checks.cannot_honour(
            f"the check that the tool {quoted(tool)} is {'' if wanted else 'not '}used"
        )
