"""This module tells which files of a skill's folder belong to its suites, and not to the skill."""

from contextlib import suppress

from evals.formats import layout
from evals.formats.bundle import Bundle
from evals.formats.file_source import Source, skill_parts
from evals.formats.findings import InputError
from evals.formats.named_files import names_files
from evals.formats.other_tools import places
from evals.formats.suite_file import parse_suite_file, read_suite_file

# Each suite is read with all the folder's files, so the cost would grow with their product.
_MOST_OTHER_SUITES = 20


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
