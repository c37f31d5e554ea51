"""This module reads the `environment` of a tasks.yaml, or of one of its tasks."""

import posixpath

from evals.formats.document import Document, Place, keys_of
from evals.formats.environments import built_from
from evals.formats.file_lists import FileList
from evals.formats.findings import quoted
from evals.formats.intake import tidy_path
from evals.formats.suite_files import SuiteFiles
from evals.formats.tasks_schema import EnvironmentEntry, FileEntry
from judges.tasks import Environment

_EXAMPLES = "Write {image: python:3.12} or {dockerfile: env/Dockerfile}"


def read_environment(
    document: Document, parent: Place, subject: str, files: SuiteFiles
) -> Environment | None:
    if "environment" not in document.keys_at(parent):
        return None
    place, keys = (*parent, "environment"), keys_of(EnvironmentEntry)
    given = document.keys_at(place)
    if len(given) != 1 or given[0] not in keys or not document.at((*place, given[0])):
        problem = f"the environment of {subject} must have either `image` or `dockerfile`"
        document.error(place, problem, _EXAMPLES)
        return None
    if (entry := document.read(EnvironmentEntry, place, subject)) is None:
        return None
    if entry.image:
        return Environment(image=entry.image)
    return _built(FileList(document, subject, files), place, tidy_path(entry.dockerfile or ""))


def _built(context: FileList, place: Place, path: str) -> Environment | None:
    """The context is taken as starting files are, so it can hold neither skill nor tests."""
    folder, name = posixpath.split(path)
    errors = len(context.document.findings.errors)
    context.add(place, FileEntry(path=".", source=folder) if folder else FileEntry(path=name))
    if name in context.files:
        contents = {each: context.suite.stored[kept] for each, kept in context.files.items()}
        return built_from(name, context.files, contents)
    if len(context.document.findings.errors) == errors:
        problem = f"{context.subject} names {quoted(path)}, which was not found"
        context.document.error(place, problem, "Give the path of the Dockerfile itself")
    return None
