"""Reads a bundle as a skill."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import as_text, canonical, digest_of, read_text
from evals.formats.findings import Finding, Findings, InputError, input_error, quoted
from evals.formats.limits import MAX_SKILL_MD_BYTES
from evals.formats.skills import hosts
from evals.formats.skills.frontmatter import parse_skill_file
from evals.formats.skills.mentions import broken_links, named_paths
from evals.formats.suites.file_source import Source, skill_parts
from evals.formats.suites.formats import parse_suite_file, read_suite_file
from evals.formats.suites.named_files import names_files
from evals.formats.suites.other_tools import places

# Each suite is read with all the folder's files, so the cost would grow with their product.
_MOST_OTHER_SUITES = 20


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    frontmatter: dict[str, Any]
    # These are all the files that a model may be shown, so they never include an answer key.
    files: dict[str, bytes] = field(repr=False)
    warnings: tuple[Finding, ...] = ()
    # This is the project of a version that was read from the records.
    stored_in: str = field(default="", compare=False)

    @cached_property
    def digest(self) -> str:
        return digest_of((path, canonical(self.files[path])) for path in sorted(self.files))

    @property
    def listing(self) -> str:
        return hosts.listing(self.description, self.frontmatter, self.files)

    @cached_property
    def supporting_files(self) -> dict[str, bytes]:
        """The files besides SKILL.md that a model may come to use."""
        left_out = {"SKILL.md", *hosts.never_shown(self.body, self.files)}
        return {path: data for path, data in self.files.items() if path not in left_out}

    def files_unlike(self, other: "Skill | None") -> list[str]:
        """Give the supporting files that the other skill lacks, or has with another content."""
        theirs = other.files if other else {}
        return [
            path
            for path, data in self.supporting_files.items()
            if path not in theirs or canonical(data) != canonical(theirs[path])
        ]

    def named_files(self) -> dict[str, str]:
        """Give the text files that the body names by path, in order of mention."""
        paths = named_paths(self.body, self.name, self.files.keys() - {"SKILL.md"})
        return {path: text for path in paths if (text := as_text(self.files[path])) is not None}


def read_skill(bundle: Bundle) -> Skill:
    folder, main = locate_skill(bundle)
    file = folder.label(main)
    findings = Findings(warnings=list(folder.warnings))
    text = read_text(folder.files[main], file, MAX_SKILL_MD_BYTES)
    if not text.strip():
        raise input_error(file, "the file is empty", "Write the skill's instructions in it")
    if main != "SKILL.md":
        findings.warn(Finding(file, None, "hosts look for `SKILL.md`", "Rename the file"))
    is_in_own_folder = main.lower() == "skill.md"
    folder_name = folder.name if is_in_own_folder else posixpath.splitext(main)[0]
    parsed = parse_skill_file(text, file, folder_name, findings)
    if not parsed.body:
        problem = "there is nothing below the frontmatter, so the model gets no instructions"
        findings.warn(Finding(file, None, problem, "Write them below the closing `---`"))
    files = {"SKILL.md": folder.files[main], **_other_files(folder, main, findings)}
    for line, path in broken_links(parsed.body, files):
        problem = f"{quoted(path)} is not among the skill's files, so the model cannot read it"
        fix = "Add the file to the skill's folder, or correct the path"
        if similar := layout.find(files, path):
            fix = f"Write it as {quoted(similar)}, since letter case counts on Linux"
        findings.warn(Finding(file, parsed.body_line + line, problem, fix))
    return Skill(
        name=parsed.name,
        description=parsed.description,
        body=parsed.body,
        frontmatter=parsed.frontmatter.value,
        files=files,
        warnings=findings.settle(),
    )


def locate_skill(bundle: Bundle) -> tuple[Bundle, str]:
    """Give the skill's own folder, and the name of its main file."""
    folders = layout.outermost_folders(bundle.files, holding="SKILL.md")
    if len(folders) > 1:
        names = ", ".join(quoted(f"{folder}/SKILL.md") for folder in folders[:10])
        problem = f"there are {len(folders)} skills here: {names}{', …' * (len(folders) > 10)}"
        raise input_error(bundle.label(), problem, "Give one skill's folder")
    folder = bundle.folder(folders[0]) if folders else bundle
    if main := layout.find(folder.files, "SKILL.md") or lone_markdown_file(folder):
        return folder, main
    fix = "Give a skill's folder, its SKILL.md or a zip of the folder"
    missing = Finding(bundle.label(), None, "there is no SKILL.md here", fix)
    raise InputError(missing, warnings=bundle.warnings)


def names_of(bundle: Bundle) -> set[str]:
    """Give what a suite may call the skill: its folder's name, and its own if that can be read."""
    folder, main = locate_skill(bundle)
    names = {folder.name}
    with suppress(InputError):
        text = read_text(folder.files[main], main, MAX_SKILL_MD_BYTES)
        names.add(parse_skill_file(text, main, folder.name, Findings()).name)
    return names - {""}


def lone_markdown_file(bundle: Bundle) -> str | None:
    """Find a skill saved under another name, such as `SKILL (1).md` or `review-v2.md`."""
    if len(bundle.files) != 1:
        return None
    (path,) = bundle.files
    is_markdown = posixpath.splitext(path)[1].lower() in (".md", ".markdown", ".txt")
    return path if is_markdown and path.lower() not in ("task.md", "readme.md") else None


def _other_files(folder: Bundle, main: str, findings: Findings) -> dict[str, bytes]:
    of_suites = files_of_own_suites(folder)
    files = {
        path: folder.files[path]
        for path in sorted(folder.files)
        if path != main and path not in of_suites and not layout.is_usual_answer_key(path)
    }
    for path in filter(layout.PROMPTFOO_FILE.search, folder.files):
        files.pop(path, None)
        problem = "this is in promptfoo's format, which skilleval does not read"
        fix = "Write its tasks and checks as a tasks.yaml"
        findings.warn(Finding(folder.label(path), None, problem, fix))
    for results in layout.results_folders(files):
        files = {p: data for p, data in files.items() if not layout.is_inside(p, [results])}
        problem = "this holds the results of earlier evaluations, so it is left out of the skill"
        findings.warn(Finding(folder.label(results), None, problem, "Keep it beside the skill"))
    for path in sorted(layout.stray_answer_keys(files)):
        del files[path]
        problem = "this looks like part of a suite or a report, so it is left out of the skill"
        findings.warn(Finding(folder.label(path), None, problem, "Keep such files under evals/"))
    return files


def files_of_own_suites(folder: Bundle) -> set[str]:
    """A suite with faults still keeps its files from the skill, as far as it can be read."""
    folders = places.suite_folders(folder.files)
    used = {path for path in folder.files if layout.is_inside(path, folders)}
    if used:
        used -= skill_parts(folder.files)
    if main := places.own_eval_file(folder.files):
        used.add(main)
    usual = layout.suite_files(folder.files)
    for main in usual:
        # The inputs of an evals.json have always stayed in the skill, and none of them is secret.
        if not main.lower().endswith("evals.json") and names_files(folder.files[main]):
            used |= _source_once_read(folder, main).used
    with_tests = [
        path
        for path, data in folder.files.items()
        if path not in usual and layout.looks_like_suite(path, data) and b"verify" in data
    ]
    for main in with_tests[:_MOST_OTHER_SUITES]:
        used |= _source_once_read(folder, main).hidden
    return used


def _source_once_read(folder: Bundle, main: str) -> Source:
    source = Source(folder.files, main)
    with suppress(InputError):
        read_suite_file(folder, main, parse_suite_file(folder, main), [source])
    return source
