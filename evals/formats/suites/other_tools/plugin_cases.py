"""Reads the cases of `claude plugin eval`: a folder each, with its graders."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from evals.formats.files import layout
from evals.formats.files.intake import tidy_path
from evals.formats.findings import Finding, quoted
from evals.formats.suites.checks import Checks
from evals.formats.suites.other_tools.places import BESIDE_CASES, CASE_FILES, case_folders
from evals.formats.suites.other_tools.plugin_graders import (
    WrittenGrader,
    add_grader,
    names_the_skill,
)
from evals.formats.suites.other_tools.plugin_mocks import add_mocks
from evals.formats.suites.other_tools.translation import Reading, Translated, WrittenTask
from evals.formats.suites.tasks.schema import FileEntry
from evals.formats.syntax.document import Document, Place, keys_of
from evals.formats.syntax.fields import Entry, Name, Sentences

# These say how Claude Code runs and reports, which our own options decide.
_LABELS = ("schema_version", "description", "plugins", "runs", "expected_outcome")
_LIMITS = ("model", "max_turns", "timeout_seconds")
_TOOLS_THAT_WRITE = re.compile(r"(Write|Edit|Bash)\b")


class _Settings(Entry):
    """These may stand in case.yaml, at its top or under `execution`, or in prompt.md."""

    name: Name | None = None
    tags: Sentences = []
    prompt: str = ""
    allowed_tools: Sentences = []
    append_system_prompt: str = ""
    env: dict[str, str] = {}


class _Context(Entry):
    add_dirs: Sentences = []
    scaffold_script: str = ""


def read_plugin_cases(reading: Reading) -> Iterator[WrittenTask]:
    cases = _cases(reading)
    for paths in cases.values():
        reading.hide([path for name, path in paths.items() if _holds_checks(name)])
    for folder, paths in cases.items():
        yield WrittenTask(
            f"the case {quoted(folder)}", partial(_translated, reading, folder, paths)
        )


def _translated(reading: Reading, folder: str, paths: dict[str, str]) -> Translated | None:
    """Where the plugin's skills share the cases, give only those that name this skill."""
    case = _Case(reading, folder, paths)
    if not reading.is_shared or case.is_for_the_skill():
        return case.translated()
    if not any(each.skill_pattern for each in case.graders):
        problem = "this case has no grader that names a skill, so it is not run for this one"
        fix = "If it should be, add the skill's name to its `tags`"
        reading.findings.warn(Finding(reading.bundle.label(folder), None, problem, fix))
    return None


def _cases(reading: Reading) -> dict[str, dict[str, str]]:
    """Map each case's folder to its files. A prompt.md that has lost its graders is a case too."""
    files = reading.bundle.files
    prompts = [path for path in files if posixpath.basename(path) == "prompt.md"]
    marks = [*prompts, *(posixpath.join(each, "prompt.md") for each in case_folders(files))]
    source = reading.files.sources[0]
    cases = {
        folder: source.beside(posixpath.join(folder, "prompt.md"))
        for folder in layout.outermost_folders(marks, holding="prompt.md")
        if folder.partition("/")[0] not in BESIDE_CASES
    }
    source.task_folders.update(cases)
    return cases


def _holds_checks(name: str) -> bool:
    return name in CASE_FILES or name.startswith("graders/")


class _Case:
    def __init__(self, reading: Reading, folder: str, paths: dict[str, str]) -> None:
        self.reading = reading
        self.folder = folder
        self.paths = paths
        # Each of these overrides the ones before it.
        self.settings_at: list[tuple[Document, Place]] = []
        self.case = reading.parse(paths["case.yaml"]) if "case.yaml" in paths else None
        if self.case:
            self.settings_at += [(self.case, ()), (self.case, ("execution",))]
        body = ""
        if "prompt.md" in paths:
            frontmatter, body = reading.markdown(paths["prompt.md"])
            self.settings_at.append((frontmatter, ()))
        self.settings = _Settings(prompt=body)
        for document, place in self.settings_at:
            if document.at(place) and (read := document.read(_Settings, place, "the case")):
                self.settings = self.settings.model_copy(update=read.model_dump(exclude_unset=True))
        self.prompt = body or self.settings.prompt.strip()
        self.graders = list(self._graders())

    def is_for_the_skill(self) -> bool:
        labels = [*self.folder.split("/"), *self.settings.tags]
        is_labelled = any(label in self.reading.skill_names for label in labels)
        patterns = (each.skill_pattern for each in self.graders if each.skill_pattern)
        return is_labelled or any(names_the_skill(self.reading, each) for each in patterns)

    def translated(self) -> Translated:
        task_id = self.settings.name or self.folder or self.reading.bundle.name or "case"
        task = self.reading.task(Checks(self.settings_at[-1][0], (), ""), task_id, self.prompt)
        task.context = self.settings.append_system_prompt
        task.asks_for_a_workspace = any(map(_TOOLS_THAT_WRITE.match, self.settings.allowed_tools))
        if not self.prompt:
            task.checks.error("there is no prompt", "Write it in prompt.md, below the frontmatter")
        if not self.graders:
            task.checks.error("there is no grader", "Add one under graders/")
        for document, place in self.settings_at:
            task.checks.at(place, document).pass_over(*keys_of(_Settings), *_LABELS, *_LIMITS)
        task.add_tags(self.settings.tags)
        task.fields["env"] = self.settings.env
        add_mocks(self.reading, task, ["mocks", posixpath.join(self.folder, "mocks")])
        self._set_up(task)
        for grader in self.graders:
            add_grader(self.reading, task, grader)
        return task

    def _set_up(self, task: Translated) -> None:
        if not (self.case and self.case.at(("context",))):
            return
        checks = task.checks.at(("context",), self.case)
        context = checks.read(_Context, "the context")
        if context and context.scaffold_script:
            script = self.paths.get(posixpath.normpath(tidy_path(context.scaffold_script)))
            if script is None:
                checks.error(f"{quoted(context.scaffold_script)} was not found", "Correct its path")
            else:
                task.fields["setup"] = [self.reading.text_of(script).strip()]
        task.starting.document = self.case
        for name in context.add_dirs if context else ():
            source = posixpath.normpath(posixpath.join(self.folder, name))
            task.starting.add(("context", "add_dirs"), FileEntry(path=name, source=source))

    def _graders(self) -> Iterator[WrittenGrader]:
        listed = (self.case and self.case.at(("graders",))) or []
        if self.case and isinstance(listed, list):
            for index in range(len(listed)):
                name = self.case.at(("graders", index, "name")) or f"number {index + 1}"
                yield WrittenGrader(self.case, ("graders", index), str(name))
        elif self.case:
            self.case.error(("graders",), "the graders are not a list", "Start each with `- `")
        for name, path in self.paths.items():
            if match := re.fullmatch(r"graders/([^/]+)\.md", name):
                frontmatter, body = self.reading.markdown(path)
                yield WrittenGrader(frontmatter, (), match[1], body)
            elif name.startswith("graders/"):
                problem = f"{quoted(name)} is no grader, since it is not a graders/NAME.md"
                label = self.reading.bundle.label(path)
                self.reading.findings.warn(Finding(label, None, problem, "Rename or move it"))
