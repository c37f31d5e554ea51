"""A suite that is given as one file brings along the files that it names."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from evals.formats.files.intake import tidy_path
from evals.formats.findings import Findings, InputError
from evals.formats.limits import MAX_STARTING_FILES
from evals.formats.syntax.parsing import parse_file


def workspace_path(entry: str) -> str:
    """Give the path at which the agent finds the file: as written, but inside the workspace."""
    return re.sub(r"^(\.\.(/|$)|/)+", "", posixpath.normpath(tidy_path(entry)))


def names_files(data: bytes) -> bool:
    return any(key in data for key in (b"files", b"dockerfile", b"tools_file"))


def named_paths(name: str, data: bytes) -> list[str]:
    """Give every path that a suite names. An invalid file gives none, and is reported later."""
    if not names_files(data):
        return []
    try:
        document = parse_file(name, data, "", Findings())
    except InputError:
        return []
    paths = map(workspace_path, islice(_entries(document.value), MAX_STARTING_FILES))
    return [path for path in dict.fromkeys(paths) if path not in ("", ".")]


def named_repositories(name: str, data: bytes) -> list[str]:
    """Give the path of every repository that a suite names, as it is written."""
    if b"repository" not in data:
        return []
    try:
        suite = parse_file(name, data, "", Findings()).value
        owners = [suite, *suite["tasks"]]
        found = [each["repository"] for each in owners if "repository" in each]
    except (InputError, LookupError, TypeError):
        return []
    paths = (each.get("path") if isinstance(each, dict) else each for each in found)
    return [tidy_path(path) for path in paths if isinstance(path, str)]


def _entries(value: Any, *, is_listed: bool = False) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _entries(item, is_listed=is_listed)
    elif isinstance(value, dict) and not is_listed:
        for key, item in value.items():
            if key == "dockerfile" and isinstance(item, str):
                yield posixpath.dirname(tidy_path(item)) or item
            yield from _entries(item, is_listed=key in ("files", "tools_file"))
    elif isinstance(value, dict) and value.get("content") is None:
        yield from _entries(value.get("source") or value.get("path"), is_listed=True)
    elif isinstance(value, str) and is_listed:
        yield value
