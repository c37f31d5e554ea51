"""Finds the suite in a bundle, and reads it by the row of its format."""

import json
import posixpath
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import digest_of
from evals.formats.findings import Finding, Findings, InputError, input_error, quoted
from evals.formats.limits import MAX_NAME_CHARS
from evals.formats.skills.locating import locate_skill, names_of
from evals.formats.suites.file_source import Source
from evals.formats.suites.formats import (
    CRITERIA,
    FILE_FORMATS,
    PLUGIN,
    TRANSLATED_FORMATS,
    FolderFormat,
    SuiteFormat,
    TranslatedFormat,
    folder_format_of,
    parse_suite_file,
    read_suite_file,
)
from evals.formats.suites.other_tools import places
from evals.formats.suites.other_tools.as_tasks_file import as_tasks_file
from evals.formats.suites.other_tools.places import EVAL_FILE
from evals.formats.suites.other_tools.recognition import refuse_unread_formats, tool_of
from evals.formats.suites.other_tools.translation import Reading
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.syntax.document import Place
from judges.tasks import Task
from judges.values import Text, Value, storable

FEWEST_TASKS = 5

# A suite's files are looked for in each of these bundles, in order.
Sources = list[tuple[Bundle, Source]]


@dataclass(frozen=True)
class Suite:
    name: str
    format: SuiteFormat
    tasks: tuple[Task, ...]
    # These are the source and the files that it names, which alone read back to the same tasks.
    files: dict[str, bytes] = field(repr=False)
    main_file: str
    warnings: tuple[Finding, ...] = ()
    # Messages call the file or folder this, as the user knows it.
    label: str = field(default="", compare=False)
    # This is true of a model's draft, until a person takes the mark out.
    unreviewed: bool = False
    # These name the tasks that it holds and that cannot be run, each with the reason.
    refused: tuple[str, ...] = ()
    # This gives each task's line in the main file, by the task's id.
    lines: dict[str, int | None] = field(default_factory=dict, compare=False, repr=False)
    # It was read from the records, and not from somebody's files.
    is_stored: bool = field(default=False, compare=False)
    # It was translated from files with these contents.
    originals: frozenset[bytes] = field(default=frozenset(), compare=False, repr=False)

    @cached_property
    def digest(self) -> str:
        # Defaults are left out, so that a new optional field does not re-version every suite.
        tasks = [task.model_dump(exclude_defaults=True) for task in self.tasks]
        paths = sorted({path for task in self.tasks for path in task.suite_paths})
        starting = [(path, self.files[path]) for path in paths]
        mark = "unreviewed" if self.unreviewed else ""
        listed = json.dumps([*tasks, *self.refused], sort_keys=True)
        return digest_of([(mark, listed.encode()), *starting])


class SuiteContent(Value):
    """What was read from a suite's files is stored beside them, so no later parser changes it."""

    tasks: tuple[Task, ...]
    main_file: Text
    warnings: tuple[Finding, ...] = ()
    refused: tuple[Text, ...] = ()
    lines: dict[Text, int | None] = {}

    @classmethod
    def of(cls, suite: Suite) -> Self:
        return cls(**{name: getattr(suite, name) for name in cls.model_fields})


def read_suite(bundle: Bundle, skill: Bundle | None = None) -> Suite:
    """Read a suite. Starting files that `bundle` lacks are looked for in `skill`."""
    if all(layout.find(bundle.files, name) for name in layout.TASK_FILES):
        return _from_folders(CRITERIA, bundle)
    if main := layout.suite_file(bundle.files):
        return _from_file(bundle, main, skill)
    # An eval.yaml comes first, since the files beside it are its fixtures, whatever they are.
    if EVAL_FILE in bundle.files and places.is_eval_file(bundle.files[EVAL_FILE]):
        return _from_file(bundle, EVAL_FILE, skill)
    if found := places.vally_files(bundle.files):
        return _from_file(bundle, found[0], skill)
    if folder_format := folder_format_of(bundle.files):
        return _from_folders(folder_format, bundle)
    if suite := other_tools_suite(bundle, skill):
        return suite
    candidates = [
        path for path, data in bundle.files.items() if layout.looks_like_suite(path, data)
    ]
    candidates = candidates or _in_unread_formats(bundle)
    if len(bundle.files) == 1:
        candidates = [path for path in bundle.files if not path.lower().endswith(".md")]
    if len(candidates) == 1:
        # A suite under `NAME/evals/` takes its files from `NAME/`.
        folder = posixpath.dirname(candidates[0]).removesuffix("evals").removesuffix("/")
        folder = folder if candidates[0].startswith(f"{folder}/") else ""
        main = candidates[0][len(folder) :].removeprefix("/")
        return _from_file(bundle.folder(folder), main, skill)
    if candidates:
        problem = f"there are several suites here: {', '.join(map(quoted, candidates[:10]))}"
        raise input_error(bundle.label(), problem, "Give one of them")
    fix = "Give a tasks.yaml, an evals.json, an eval.yaml, or a folder of tasks or of cases"
    has_skill = layout.outermost_folders(bundle.files, holding="SKILL.md")
    absent = "a skill but no suite" if has_skill else "no SKILL.md and no suite"
    missing = Finding(bundle.label(), None, f"there is {absent} here", fix)
    raise InputError(missing, warnings=bundle.warnings)


def own_suite(skill: Bundle) -> Suite | None:
    """Find the suite in the skill's folder, or else in the project that came with it."""
    if suite := own_suite_in_our_formats(skill):
        return suite
    own, _ = locate_skill(skill)
    for main in places.eval_files_of(own.name, skill.files) if own is not skill else ():
        if places.is_eval_file(skill.files[main]):
            return _from_file(skill.folder(posixpath.dirname(main)), posixpath.basename(main), own)
    return other_tools_suite(own, own) or (None if own is skill else other_tools_suite(skill, own))


def own_suite_in_our_formats(skill: Bundle) -> Suite | None:
    own, _ = locate_skill(skill)
    for folder in (own, skill):
        if main := layout.suite_file(folder.files):
            return _from_file(folder, main, None)
        evals = folder.folder("evals")
        if folder_format := folder_format_of(evals.files):
            return _from_folders(folder_format, evals, folder.name)
    return None


def other_tools_suite(folder: Bundle, skill: Bundle | None) -> Suite | None:
    """Find another tool's suite in a skill's or a plugin's folder, or in a folder of cases."""
    if main := places.own_eval_file(folder.files):
        return _from_file(folder, main, skill)
    cases = folder.folder(places.cases_folder(folder.files.get(places.PLUGIN_MANIFEST, b"")))
    is_skill = layout.find(folder.files, "SKILL.md")
    if not (is_skill or places.case_folders(cases.files)):
        cases = folder
    return plugin_suite(replace(cases, name=folder.name), skill)


def plugin_suite(cases: Bundle, skill: Bundle | None, *, is_shared: bool = False) -> Suite | None:
    """Read a plugin's cases. Where its skills share them, read those that name this skill."""
    if not places.case_folders(cases.files):
        return None
    return _translated(PLUGIN, cases, [(cases, Source(cases.files))], skill, is_shared=is_shared)


def _in_unread_formats(bundle: Bundle) -> list[str]:
    """Find the files that are worth reading only for an error that names their format."""
    return [
        path for path in bundle.files if path == EVAL_FILE or layout.PROMPTFOO_FILE.search(path)
    ]


def _translated(
    suite_format: TranslatedFormat,
    bundle: Bundle,
    sources: Sources,
    skill: Bundle | None,
    *,
    is_shared: bool = False,
) -> Suite | None:
    findings, main = Findings(warnings=list(bundle.warnings)), sources[0][1].main
    names = names_of(skill) if skill else ()
    reading = Reading(
        bundle, findings, SuiteFiles([each for _, each in sources]), names, main, is_shared
    )
    if (read := as_tasks_file(reading, suite_format.read(reading))) is None:
        return None
    _name_withheld(findings, sources)
    return Suite(
        name=_name(bundle.name, read.format.name),
        format=read.format,
        tasks=tuple(read.tasks),
        files=read.files,
        main_file=read.main_file,
        warnings=_settle(findings, read.tasks, bundle.label(main)),
        label=bundle.label(main),
        refused=tuple(findings.left_out),
        originals=frozenset(reading.originals),
    )


def _from_file(bundle: Bundle, main: str, skill: Bundle | None) -> Suite:
    sources = [(bundle, _source(bundle, main))]
    if own := skill and locate_skill(skill)[0]:
        sources.append((own, _source(own)))
    document = parse_suite_file(bundle, main)
    refuse_unread_formats(document)
    if tool := tool_of(document):
        if suite := _translated(TRANSLATED_FORMATS[tool], bundle, sources, skill):
            return suite
        raise input_error(document.file, "it has no task that is enabled", "Add or enable one")
    read = read_suite_file(bundle, main, document, [each for _, each in sources])
    tasks = read.tasks
    _name_withheld(document.findings, sources)
    warnings = _settle(document.findings, tasks, document.file)

    stem = posixpath.splitext(posixpath.basename(main))[0]
    is_usual_stem = any(stem.lower() == each.name for each in FILE_FORMATS)
    declared = document.at(("skill_name",))
    listed: Place = () if isinstance(document.value, list) else (read.format.list_key(document),)
    return Suite(
        name=_name(declared, None if is_usual_stem else stem, bundle.name, read.format.name),
        format=read.format.suited_to(tasks),
        tasks=tuple(tasks),
        files=read.files,
        main_file=read.main_file,
        warnings=warnings,
        label=document.file,
        unreviewed=document.findings.is_unreviewed,
        refused=tuple(document.findings.left_out),
        lines={task.id: document.line((*listed, index)) for index, task in enumerate(tasks)},
    )


def _source(bundle: Bundle, main: str = "") -> Source:
    return Source(
        bundle.files,
        main,
        location=bundle.location,
        main_name=posixpath.basename(bundle.label(main)) if main else "",
        large_folders=bundle.large_folders,
    )


def _from_folders(suite_format: FolderFormat, bundle: Bundle, name: str | None = None) -> Suite:
    findings = Findings(warnings=list(bundle.warnings))
    read = suite_format.read(bundle, findings)
    for finding in bundle.withheld_from(read.folders):
        findings.warn(finding)
    warnings = _settle(findings, read.tasks, bundle.label())
    first = read.tasks[0].id
    return Suite(
        name=_name(bundle.name if name is None else name, first, suite_format.name),
        format=suite_format,
        tasks=tuple(read.tasks),
        files=read.files,
        main_file=layout.find(read.files, f"{first}/{read.prompt_file}") or "",
        warnings=warnings,
        label=bundle.label(),
        unreviewed=findings.is_unreviewed,
        refused=tuple(findings.left_out),
    )


def _name_withheld(findings: Findings, sources: Sources) -> None:
    for bundle, source in sources:
        for finding in bundle.withheld_from(source.task_folders):
            findings.warn(finding)


def _settle(findings: Findings, tasks: list[Task], label: str) -> tuple[Finding, ...]:
    findings.weigh_faults(has_tasks=bool(tasks))
    if len(tasks) < FEWEST_TASKS and not findings.errors:
        count = "1 task is" if len(tasks) == 1 else f"{len(tasks)} tasks are"
        problem = f"{count} too few to prove much about a skill"
        findings.warn(Finding(label, None, problem, f"Write at least {FEWEST_TASKS}"))
    return findings.settle()


def _name(*candidates: object) -> str:
    names = (" ".join(storable(name).split()) for name in candidates if isinstance(name, str))
    return next(name for name in names if name)[:MAX_NAME_CHARS]
