"""A bundle is read as a suite here, whichever format it is in."""

import json
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from evals.formats import layout
from evals.formats.bundle import Bundle
from evals.formats.document import Place
from evals.formats.file_source import Source
from evals.formats.findings import Finding, Findings, InputError, input_error, quoted
from evals.formats.harbor.places import PROMPT_FILE, are_tasks
from evals.formats.harbor.tasks import read_harbor_tasks
from evals.formats.limits import MAX_NAME_CHARS
from evals.formats.other_tools import places
from evals.formats.other_tools.as_tasks_file import as_tasks_file
from evals.formats.other_tools.dotnet import read_scenarios
from evals.formats.other_tools.places import EVAL_FILE
from evals.formats.other_tools.plugin_cases import read_plugin_cases
from evals.formats.other_tools.recognition import refuse_unread_formats, tool_of
from evals.formats.other_tools.translation import Reading, Translated
from evals.formats.other_tools.waza import read_waza
from evals.formats.skill import locate_skill, names_of
from evals.formats.suite_file import parse_suite_file, read_suite_file
from evals.formats.suite_files import SuiteFiles
from evals.formats.suite_formats import (
    CRITERIA,
    FILE_FORMATS,
    HARBOR,
    SuiteFormat,
)
from evals.formats.task_folders import has_task_folders, read_task_folders
from evals.formats.text import digest_of
from judges.tasks import Task
from judges.values import storable

FEWEST_TASKS = 5
_READERS = {"dotnet": read_scenarios, "waza": read_waza}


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

    @cached_property
    def digest(self) -> str:
        # Defaults are left out, so that a new optional field does not re-version every suite.
        tasks = [task.model_dump(exclude_defaults=True) for task in self.tasks]
        paths = sorted({path for task in self.tasks for path in task.suite_paths})
        starting = [(path, self.files[path]) for path in paths]
        mark = "unreviewed" if self.unreviewed else ""
        listed = json.dumps([*tasks, *self.refused], sort_keys=True)
        return digest_of([(mark, listed.encode()), *starting])


def read_suite(bundle: Bundle, skill: Bundle | None = None) -> Suite:
    """Read a suite. Starting files that `bundle` lacks are looked for in `skill`."""
    if all(layout.find(bundle.files, name) for name in layout.TASK_FILES):
        return _from_folders(bundle, bundle.name)
    if main := layout.suite_file(bundle.files):
        return _from_file(bundle, main, skill)
    if not bundle.is_of_first_release and are_tasks(bundle.files):
        return _from_harbor(bundle)
    # An eval.yaml comes first, since the files beside it are its fixtures, whatever they are.
    if EVAL_FILE in bundle.files and places.is_eval_file(bundle.files[EVAL_FILE]):
        return _from_file(bundle, EVAL_FILE, skill)
    if has_task_folders(bundle):
        return _from_folders(bundle, bundle.name)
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


def read_stored_suite(files: dict[str, bytes], digest: str) -> Suite:
    """Read a suite as it was read when it was stored, which its digest tells."""
    of_first_release = Bundle(files, is_of_first_release=True)
    try:
        suite = read_suite(Bundle(files))
    except InputError:
        with suppress(InputError):
            return read_suite(of_first_release)
        raise
    if suite.digest != digest:
        with suppress(InputError):
            if (older := read_suite(of_first_release)).digest == digest:
                return older
    return suite


def own_suite(skill: Bundle) -> Suite | None:
    """Find the suite in the skill's folder, or else in the project that came with it."""
    if suite := own_suite_in_our_formats(skill):
        return suite
    own, _ = locate_skill(skill)
    for main in places.eval_files_of(own.name, skill.files) if own is not skill else ():
        if places.is_eval_file(skill.files[main]):
            return _from_file(skill.folder(posixpath.dirname(main)), EVAL_FILE, own)
    return other_tools_suite(own, own) or (None if own is skill else other_tools_suite(skill, own))


def own_suite_in_our_formats(skill: Bundle) -> Suite | None:
    own, _ = locate_skill(skill)
    for folder in (own, skill):
        if main := layout.suite_file(folder.files):
            return _from_file(folder, main, None)
        if are_tasks((evals := folder.folder("evals")).files):
            return _from_harbor(replace(evals, name=folder.name))
        if has_task_folders(evals):
            return _from_folders(evals, folder.name)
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
    reading = _reading(cases, Findings(warnings=list(cases.warnings)), [Source(cases.files)], skill)
    return _rewritten(reading, read_plugin_cases(reading, is_shared=is_shared), cases.label())


def _in_unread_formats(bundle: Bundle) -> list[str]:
    """Find the files that are worth reading only for an error that names their format."""
    return [
        path for path in bundle.files if path == EVAL_FILE or layout.PROMPTFOO_FILE.search(path)
    ]


def _reading(
    bundle: Bundle, findings: Findings, sources: list[Source], skill: Bundle | None
) -> Reading:
    return Reading(bundle, findings, SuiteFiles(sources), names_of(skill) if skill else ())


def _rewritten(reading: Reading, tasks: Iterable[Translated], label: str) -> Suite | None:
    if (read := as_tasks_file(reading, tasks)) is None:
        return None
    return Suite(
        name=_name(reading.bundle.name, read.format.name),
        format=read.format,
        tasks=tuple(read.tasks),
        files=read.files,
        main_file=read.main_file,
        warnings=_settle(reading.findings, read.tasks, label),
        label=label,
    )


def _from_file(bundle: Bundle, main: str, skill: Bundle | None) -> Suite:
    sources = [
        Source(bundle.files, main),
        *([Source(locate_skill(skill)[0].files)] if skill else []),
    ]
    document = parse_suite_file(bundle, main)
    refuse_unread_formats(document)
    if tool := tool_of(document):
        reading = _reading(bundle, document.findings, sources, skill)
        if suite := _rewritten(reading, _READERS[tool](reading, main, document), document.file):
            return suite
        raise input_error(document.file, "every task is disabled", "Enable one")
    read = read_suite_file(bundle, main, document, sources)
    tasks = read.tasks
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
        lines={task.id: document.line((*listed, index)) for index, task in enumerate(tasks)},
    )


def _from_folders(bundle: Bundle, name: str) -> Suite:
    findings = Findings(warnings=list(bundle.warnings))
    tasks, files = read_task_folders(bundle, findings)
    warnings = _settle(findings, tasks, bundle.label())
    main_file = layout.find(files, f"{tasks[0].id}/task.md") or ""
    return Suite(
        name=_name(name, tasks[0].id, CRITERIA.name),
        format=CRITERIA,
        tasks=tuple(tasks),
        files=files,
        main_file=main_file,
        warnings=warnings,
        label=bundle.label(),
        unreviewed=findings.is_unreviewed,
    )


def _from_harbor(bundle: Bundle) -> Suite:
    findings = Findings(warnings=list(bundle.warnings))
    read = read_harbor_tasks(bundle, findings)
    warnings = _settle(findings, read.tasks, bundle.label())
    return Suite(
        name=_name(bundle.name, read.tasks[0].id, HARBOR.name),
        format=HARBOR,
        tasks=tuple(read.tasks),
        files=read.files,
        main_file=f"{read.tasks[0].id}/{PROMPT_FILE}",
        warnings=warnings,
        label=bundle.label(),
        refused=tuple(read.refused),
    )


def _settle(findings: Findings, tasks: list[Task], label: str) -> tuple[Finding, ...]:
    if len(tasks) < FEWEST_TASKS and not findings.errors:
        count = "1 task is" if len(tasks) == 1 else f"{len(tasks)} tasks are"
        problem = f"{count} too few to prove much about a skill"
        findings.warn(Finding(label, None, problem, f"Write at least {FEWEST_TASKS}"))
    return findings.settle()


def _name(*candidates: object) -> str:
    names = (" ".join(storable(name).split()) for name in candidates if isinstance(name, str))
    return next(name for name in names if name)[:MAX_NAME_CHARS]
