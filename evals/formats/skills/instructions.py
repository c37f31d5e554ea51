"""An instruction file, such as CLAUDE.md, and the files that it imports with `@path`."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping

from evals.formats.files.text import as_text
from evals.formats.limits import MAX_SKILL_MD_BYTES
from evals.formats.skills.kinds import Identity, Kind

NAMES = ("CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", "AGENTS.override.md")
# Claude Code also reads its file in this folder of a project.
SETTINGS_FOLDER = ".claude"
MOST_IMPORT_HOPS = 5
_CODE = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(^[ \t]*\1|\Z)|`[^`\n]*+`")
_IMPORT = re.compile(r"(?<!\S)@((?:[\w./~+-]|\\ )*[\w~+-])")


def usual_name(path: str) -> str | None:
    """Give the name under which a client would read this file, if it is an instruction file."""
    return next((each for each in NAMES if each.lower() == posixpath.basename(path).lower()), None)


def identity_of(main: str) -> Identity:
    return Identity(kind=Kind.INSTRUCTIONS, name=main, main=main)


def imports_of(path: str, data: bytes) -> list[str]:
    """Give what may be imports, from the project's top. Some only name people or packages."""
    prose = _CODE.sub(" ", as_text(data[:MAX_SKILL_MD_BYTES]) or "")
    written = (each.replace("\\ ", " ") for each in _IMPORT.findall(prose))
    folder = posixpath.dirname(path)
    paths = (each if each[0] == "~" else posixpath.join(folder, each) for each in written)
    return list(dict.fromkeys(map(posixpath.normpath, paths)))


def with_imports(main: str, read: Callable[[str], bytes | None]) -> dict[str, bytes | None]:
    """Give the file and all that it imports, in order. One that cannot be read has no content."""
    found = {main: read(main)}
    latest = [main]
    for _ in range(MOST_IMPORT_HOPS):
        named = (each for path in latest for each in imports_of(path, found[path] or b""))
        latest = [each for each in dict.fromkeys(named) if each not in found]
        found |= {each: read(each) for each in latest}
    return found


def unread_imports(found: Mapping[str, bytes | None]) -> Iterator[str]:
    for path, data in found.items():
        if data is None and re.search(r"\.(md|mdc|txt|json|ya?ml|toml)$", path, re.IGNORECASE):
            yield path


def instruction_files_in(files: Mapping[str, bytes]) -> list[str]:
    """Give those at the top of an upload that no other one imports."""
    tops = ("", SETTINGS_FOLDER)
    found = [path for path in files if usual_name(path) and posixpath.dirname(path) in tops]
    imported = {each for path in found for each in imports_of(path, files[path]) if each != path}
    return sorted(set(found) - imported)


def is_prose(path: str) -> bool:
    """Any other import, such as package.json, is part of the project, which both arms keep."""
    return path.lower().endswith((".md", ".mdc", ".markdown"))
