"""Reads what a task's folder says that it starts from, as Tessl's scenario.json does."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Literal

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import leaves_its_folder, tidy_path
from evals.formats.files.text import read_text
from evals.formats.findings import Findings, quoted
from evals.formats.repository.sources import SourceError
from evals.formats.suites.checks import Checks
from evals.formats.suites.tasks.starting import check_url
from evals.formats.syntax.fields import Entry, Sentences
from evals.formats.syntax.json_document import parse_json
from judges.counterparts import User
from judges.tasks import Revision

SCENARIO_FILE = "scenario.json"
# Other tools keep notes in these files on what the task is testing for.
_NOTES = (*layout.TASK_FILES, "metadata.json", "capability.txt", "fixture-notes.md", SCENARIO_FILE)
_SETUP_SCRIPT = "setup.sh"
_OTHER_INTERPRETER = re.compile(r"#!(?!.*\b(ba)?sh\b)")


class _Scenario(Entry):
    include: Sentences = []
    setup: Sentences | None = None


class _Fixture(Entry):
    type: Literal["directory", "commit"]
    path: str = ""
    repoUrl: str = ""
    ref: str = ""
    installPath: str = "."
    exclude: Sentences = []


@dataclass
class Start:
    # This maps each path in the workspace to its path in the task's folder.
    files: dict[str, str]
    setup: list[str] = field(default_factory=list)
    repository: Revision | None = None
    user: User | None = None
    not_honoured: list[str] = field(default_factory=list)

    def move(self, folder: str, to: str) -> None:
        for path in [each for each in self.files if layout.is_inside(f"{each}/", [folder])]:
            self.files[posixpath.normpath(f"{to}/{path[len(folder) :]}")] = self.files.pop(path)


def read_start(folder: Bundle, findings: Findings, *, has_a_persona: bool) -> Start:
    """With `has_a_persona`, fixture/ is the workspace, and answers.md is what the user knows."""
    start = Start({path: path for path in folder.files if path.lower() not in _NOTES})
    if has_a_persona:
        if start.files.pop("answers.md", None):
            start.user = User(knows=_text(folder, "answers.md").strip())
        start.move("fixture", ".")
    if SCENARIO_FILE in folder.files:
        document = parse_json(_text(folder, SCENARIO_FILE), folder.label(SCENARIO_FILE), findings)
        checks = Checks(document, (), "the scenario", not_honoured=start.not_honoured)
        _read_scenario(checks, folder, start)
        for place in checks.account.unclaimed(document, ()):
            checks.cannot_honour(f"{quoted('.'.join(map(str, place)))} of {SCENARIO_FILE}")
    return start


def _read_scenario(checks: Checks, folder: Bundle, start: Start) -> None:
    if (scenario := checks.read(_Scenario, "the scenario", "description", "type")) is None:
        return
    for path in scenario.include:
        _inner(checks.under("include"), folder, path)
    for name in checks.document.keys_at(("fixtures",)):
        here = checks.under("fixtures", name)
        if fixture := here.read(_Fixture, f"the fixture {quoted(name)}"):
            _add_fixture(here, name, fixture, folder, start)
    usual = [_SETUP_SCRIPT] if _SETUP_SCRIPT in folder.files else []
    for written in usual if scenario.setup is None else scenario.setup:
        if (path := _inner(checks.under("setup"), folder, written)) in folder.files:
            start.files.pop(path, None)
            if _OTHER_INTERPRETER.match(script := _text(folder, path)):
                checks.cannot_honour(f"the set-up {quoted(path)}, which is no shell script")
            else:
                start.setup.append(script.strip())


def _add_fixture(
    checks: Checks, name: str, fixture: _Fixture, folder: Bundle, start: Start
) -> None:
    place = posixpath.normpath(tidy_path(fixture.installPath))
    if leaves_its_folder(place):
        checks.decline(f"the fixture {quoted(name)}, which is placed outside the workspace")
    elif fixture.type == "directory":
        if path := _inner(checks, folder, fixture.path):
            start.move(path, place)
    elif place != "." or start.repository or any("*" in each for each in fixture.exclude):
        checks.decline(f"the commit {quoted(name)}, as only one whole commit can be the workspace")
    else:
        try:
            check_url(fixture.repoUrl)
        except SourceError as error:
            checks.error(f"the fixture {quoted(name)} {error.problem}", error.fix)
        withheld = tuple(posixpath.normpath(tidy_path(each)) for each in fixture.exclude)
        start.repository = Revision(url=fixture.repoUrl, ref=fixture.ref, withheld=withheld)


def _inner(checks: Checks, folder: Bundle, written: str) -> str:
    """Give the path of a file or a folder of the task's own, or "" once it is named as lacking."""
    path = posixpath.normpath(tidy_path(written))
    if any(layout.is_inside(f"{each}/", [path]) for each in folder.files):
        return path
    checks.cannot_honour(f"{quoted(written)} of {SCENARIO_FILE}, which is not in the task's folder")
    return ""


def _text(folder: Bundle, path: str) -> str:
    return read_text(folder.files[path], folder.label(path))
