"""Sets a skill's files apart from the suites and results beside them, which no model may see."""

from contextlib import suppress

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, Findings, InputError
from evals.formats.suites.file_source import Source, skill_parts
from evals.formats.suites.formats import parse_suite_file, read_suite_file
from evals.formats.suites.harbor.places import task_folders
from evals.formats.suites.named_files import names_files
from evals.formats.suites.other_tools import places

# Each suite is read with all the folder's files, so the cost would grow with their product.
_MOST_OTHER_SUITES = 20


def files_to_show(folder: Bundle, main: str, findings: Findings) -> dict[str, bytes]:
    of_suites = _files_of_own_suites(folder)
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
    for task in filter(None, task_folders(files)):
        files = {p: data for p, data in files.items() if not layout.is_inside(p, [task])}
        problem = "this is a task with its tests and solution, so it is left out of the skill"
        findings.warn(Finding(folder.label(task), None, problem, "Keep such tasks under evals/"))
    for path in sorted(layout.stray_answer_keys(files)):
        del files[path]
        problem = "this looks like part of a suite or a report, so it is left out of the skill"
        findings.warn(Finding(folder.label(path), None, problem, "Keep such files under evals/"))
    return files


def _files_of_own_suites(folder: Bundle) -> set[str]:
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
