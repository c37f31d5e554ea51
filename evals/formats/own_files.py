"""This module tells which files of a skill's folder belong to its suites, and not to the skill."""

from contextlib import suppress

from evals.formats import layout
from evals.formats.bundle import Bundle
from evals.formats.file_source import Source
from evals.formats.findings import InputError
from evals.formats.suite_file import parse_suite_file, read_suite_file


def files_of_own_suites(folder: Bundle) -> set[str]:
    """A suite with faults still keeps its files from the skill, as far as it can be read."""
    used: set[str] = set()
    for main in layout.suite_files(folder.files):
        # The inputs of an evals.json have always stayed in the skill, and none of them is secret.
        if not main.lower().endswith("evals.json") and b"files" in folder.files[main]:
            source = Source(folder.files, main)
            with suppress(InputError):
                read_suite_file(folder, main, parse_suite_file(folder, main), [source])
            used |= source.used
    return used
