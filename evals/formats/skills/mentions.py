"""The files that a skill's body names, and the links in it that lead nowhere."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import chain
from urllib.parse import unquote

from evals.formats.files.intake import tidy_path
from evals.formats.limits import MAX_PATH_CHARS

_MENTIONS = (
    re.compile(r"([\w./\\%@+$-]++)"),
    # Chinese and Japanese put no space around a path.
    re.compile(r"([\w./-]++)", re.ASCII),
    # Only these can hold a path with spaces.
    re.compile(r"`([^`\n]++)`"),
    re.compile(r"\]\(<?([^()<>#\n]++)"),
)
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,})")
_CODE_OR_LINK = re.compile(r"`++([^`]*+)`*+|\]\((<[^<>]*+>|[^\s()]++)(?=[ )])")
_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*:|[/#~]|.*[{}$*<]")
_FILE_IN_A_FOLDER = re.compile(r"(?:\./|\$\{CLAUDE_SKILL_DIR\}/)?(([\w-]++)/[\w./-]+\.\w+)")
# A path in backticks may be one of the user's project. In these folders it is likely the skill's.
_USUAL_FOLDERS = {
    "assets",
    "examples",
    "reference",
    "references",
    "resources",
    "scripts",
    "templates",
}


def named_paths(body: str, skill_name: str, paths: Collection[str]) -> list[str]:
    """Give the paths that the body names, in order of mention.

    A bare file name counts where the body also names its folder.
    """
    matches = (match for pattern in _MENTIONS for match in pattern.finditer(body))
    found = sorted((match.start(), match[1]) for match in matches if _may_be_path(match[1]))
    written = dict.fromkeys(text for _, text in found)
    mentions = dict.fromkeys(_relative(text, skill_name) for text in written)
    by_bare_name: dict[str, list[str]] = {}
    for path in sorted(paths):
        folder, name = posixpath.split(path)
        if folder in mentions:
            by_bare_name.setdefault(name, []).append(path)
    named = ([text] if text in paths else by_bare_name.get(text, []) for text in mentions)
    return list(dict.fromkeys(path for group in named for path in group))


def broken_links(body: str, paths: Collection[str]) -> Iterator[tuple[int, str]]:
    """Give each file that the body points to and `paths` lacks, with its line, from 0."""
    known = {".", *paths}
    for path in paths:
        while path := posixpath.dirname(path):
            known.add(path)
    targets = chain(_links(body, _USUAL_FOLDERS | known), _in_another_case(body, paths))
    for line, target in targets:
        path = posixpath.normpath(tidy_path(unquote(re.split("[#?]", target)[0])))
        if path not in known:
            known.add(path)
            yield line, path


def _in_another_case(body: str, paths: Collection[str]) -> Iterator[tuple[int, str]]:
    """Such a name works on the author's Mac, and nowhere else."""
    folded = {path.lower() for path in paths if _may_be_path(path)} - {"skill.md"}
    for number, line in enumerate(body.split("\n") if folded else ()):
        words = (word.rstrip(".").removeprefix("./") for word in _MENTIONS[1].findall(line))
        yield from ((number, word) for word in words if word.lower() in folded)


def _may_be_path(text: str) -> bool:
    # A word with no dot or slash is prose, even where a file is called `test` or `LICENSE`.
    return len(text) <= MAX_PATH_CHARS and ("." in text.rstrip(".") or "/" in text)


def _relative(text: str, skill_name: str) -> str:
    """Drop what stands for the skill's folder: `./`, `$SKILL_DIR/`, `.claude/skills/NAME/`."""
    path = tidy_path(unquote(text).strip().rstrip(".").lstrip("@"))
    path = re.sub(r"^(\$\w+)?/", "", path)
    return f"/{path}".partition(f"/{skill_name}/")[2] or path


def _links(body: str, own_folders: Collection[str]) -> Iterator[tuple[int, str]]:
    """Scan for links, since a full Markdown parse takes minutes over a megabyte of brackets."""
    open_fence = ""
    for number, line in enumerate(body.split("\n")):
        fence = match[1] if (match := _FENCE.match(line)) else ""
        if open_fence:
            open_fence = "" if fence.startswith(open_fence) else open_fence
        elif fence:
            open_fence = fence
        else:
            for code, target in _CODE_OR_LINK.findall(line):
                target = target.strip("<>")
                if (file := _FILE_IN_A_FOLDER.fullmatch(code)) and file[2] in own_folders:
                    yield number, file[1]
                elif re.search("[./]", target) and not _ADDRESS.match(target):
                    yield number, target
