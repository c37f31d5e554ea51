"""What an agent host makes of a skill: how it lists it, and which parts it never shows a model."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from wcmatch import glob

from evals.formats.files.text import as_text
from evals.formats.findings import Findings, InputError
from evals.formats.syntax.yaml_document import parse_yaml
from judges.values import storable

# Codex reads its settings for a skill from this file.
CODEX_SETTINGS = "agents/openai.yaml"
# Claude Code cuts a skill's entry in its list at this length.
MOST_LISTED_CHARACTERS = 1536
# Each of these makes a host do something that no runner imitates.
_BEHAVIOUR_KEYS = (
    "agent",
    "allowed-tools",
    "context",
    "disallowed-tools",
    "effort",
    "hooks",
    "model",
    "paths",
    "shell",
    "user-invocable",
)
# Hosts read these keys, most of which the specification lacks.
KEYS = (*_BEHAVIOUR_KEYS, "argument-hint", "arguments", "disable-model-invocation", "when_to_use")
_INJECTED_COMMAND = re.compile(r"(?<!\S)!`[^`\n]++`|^```!\n[^`]*+", re.MULTILINE)
# Commas part the patterns of `paths`, except in braces.
_PATH_PATTERN = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_WORD_OR_PATH = re.compile(r"[\w./-]*\w")
_LICENCE = re.compile(r"(licen[cs]e|copying|notice)(-[\w.]+)?(\.(md|txt|rst))?", re.IGNORECASE)
_FOR_PEOPLE = re.compile(
    r"(readme([._-][a-z]{2}([_-][a-z]+)?)?|changelog|contributing|authors|code_of_conduct)"
    r"(\.(md|txt|rst))?|codeowners|\.(gitignore|gitattributes|editorconfig)"
    r"|\.(github|claude-plugin)/.*",
    re.IGNORECASE,
)


def listing(description: str, frontmatter: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    """Give the text by which a model chooses the skill, or "" if it is not offered to the model."""
    is_manual = _reads_as(frontmatter.get("disable-model-invocation"), "true", "yes", "on", "1")
    if is_manual or _reads_as(_implicit_invocation(files), "false", "no", "off"):
        return ""
    when = frontmatter.get("when_to_use")
    parts = (description, when.strip() if isinstance(when, str) else "")
    return " - ".join(filter(None, parts))[:MOST_LISTED_CHARACTERS]


def path_patterns(frontmatter: Mapping[str, Any]) -> tuple[str, ...]:
    """Claude Code lists a skill that has these only once it works on a file that matches."""
    written = frontmatter.get("paths")
    entries = written if isinstance(written, list) else [written]
    texts = (storable(each) for each in entries if isinstance(each, str))
    patterns = (each.strip() for text in texts for each in _PATH_PATTERN.findall(text))
    found = tuple(filter(None, patterns))
    return () if set(found) == {"**"} else found


def names_a_match(text: str, patterns: Sequence[str]) -> bool:
    """As in a .gitignore, a name matches at any depth, and a folder stands for its files."""
    paths = [each.removeprefix("./") for each in _WORD_OR_PATH.findall(text)]
    stems = (each.rstrip("/") for each in patterns)
    anchored = [each.lstrip("/") if "/" in each else f"**/{each}" for each in stems]
    globs = [*anchored, *(f"{each}/**" for each in anchored)]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
    try:
        return bool(glob.globfilter(paths, globs, flags=flags))
    # The library exports no name for its error about braces that expand too far.
    except Exception:
        return False


def behaviour_settings(frontmatter: Mapping[str, Any]) -> dict[str, Any]:
    return {key: frontmatter[key] for key in _BEHAVIOUR_KEYS if key in frontmatter}


def injected_commands(body: str) -> set[str]:
    """Find the commands that a host runs first, to put their output into the skill's text."""
    return set(_INJECTED_COMMAND.findall(body))


def never_shown(body: str, files: Mapping[str, bytes]) -> set[str]:
    """Find the files that are meant for people or for the host, and that no instruction names.

    Any other file counts even if nothing names it, since a model may list the folder.
    """
    icons = as_text(files.get(CODEX_SETTINGS, b"")) or ""
    aside = {
        path
        for path in files
        if path == CODEX_SETTINGS
        or _FOR_PEOPLE.fullmatch(path)
        or _LICENCE.fullmatch(posixpath.basename(path))
        or (path.endswith((".png", ".svg")) and path in icons)
    }
    guides = (path for path in files.keys() - aside - {"SKILL.md"} if path.endswith(".md"))
    instructions = "\n".join([body, *(as_text(files[path]) or "" for path in guides if aside)])
    return {path for path in aside if _spoken_name(path) not in instructions}


def _spoken_name(path: str) -> str:
    """People write "the README" for README.md, but would not write "icon" for icon.png."""
    name = posixpath.basename(path)
    stem = posixpath.splitext(name)[0]
    return stem if stem.isupper() else name


def _implicit_invocation(files: Mapping[str, bytes]) -> object:
    if text := as_text(files.get(CODEX_SETTINGS, b"")):
        with suppress(InputError):
            settings = parse_yaml(text, CODEX_SETTINGS, Findings())
            return settings.at(("policy", "allow_implicit_invocation"))
    return None


def _reads_as(value: object, *words: str) -> bool:
    return str(value).lower() in words
