"""Reads the YAML at the top of a SKILL.md.

Hosts load files that stray from the specification, so most faults are only warnings.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from evals.formats.files.text import as_text
from evals.formats.findings import Finding, Findings, InputError, OverLimit, input_error, quoted
from evals.formats.limits import MAX_FRONTMATTER_CHARS, MAX_NAME_CHARS
from evals.formats.skills import hosts
from evals.formats.syntax.document import Document
from evals.formats.syntax.yaml_document import parse_yaml

_KEYS = ("name", "description", "license", "compatibility", "metadata", *hosts.KEYS)
_MAX_CHARS = {"name": 64, "description": 1024, "compatibility": 500}
_OPENING = re.compile(r"\s*+---[ \t]*+(?=\n)")
_CLOSING = re.compile(r"^---[ \t]*+$", re.MULTILINE)
_KEY_AT_MARGIN = re.compile(r"^(?=[\w-]++:)", re.MULTILINE)

# A skill is called this if neither its frontmatter nor its folder gives a name.
UNNAMED = "skill"


@dataclass(frozen=True)
class SkillFile:
    frontmatter: Document
    name: str
    description: str
    body: str
    body_line: int


def split_frontmatter(text: str) -> tuple[str, str] | None:
    """Give the YAML between the two rules and the text below them, if there are such rules."""
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text, opening.end()) if opening else None
    if not (opening and closing):
        return None
    # The lines before it stay, so that YAML's line numbers are the file's.
    source = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    return source, text[closing.end() :]


def parse_skill_file(text: str, file: str, folder: str, findings: Findings) -> SkillFile:
    document = Document(file, findings, {})
    name = description = ""
    if parts := split_frontmatter(text):
        document = _parse(parts[0], file, findings)
    has_frontmatter = parts is not None and isinstance(document.value, dict)
    if has_frontmatter:
        document.check_keys((), _KEYS, "the frontmatter")
        name = _required(document, "name")
        description = _required(document, "description")
        _check_specification(document, name, folder)
    else:
        document.value = {}
        fix = "Start the file with `name:` and `description:` between two lines of `---`"
        findings.warn(Finding(file, 1, "there is no frontmatter", fix))
    rest = parts[1] if parts and has_frontmatter else text
    body = rest.lstrip("\n")
    body_line = text.count("\n", 0, len(text) - len(body)) + 1
    name = " ".join(name.split()) or folder.strip() or UNNAMED
    return SkillFile(
        frontmatter=document,
        name=name[:MAX_NAME_CHARS],
        description=description,
        body=body.rstrip(),
        body_line=body_line,
    )


def _parse(source: str, file: str, findings: Findings) -> Document:
    if len(source) > MAX_FRONTMATTER_CHARS:
        problem = f"the frontmatter has more than {MAX_FRONTMATTER_CHARS:,} characters"
        raise input_error(file, problem, "Move the long text below the closing `---`", 1)
    if not _is_yaml(source, file):
        source = _mended(source, file, findings)
    document = parse_yaml(source, file, findings, frontmatter=True)
    if document.value is None:
        document.value = {}
    return document


def _is_yaml(source: str, file: str) -> bool:
    try:
        parse_yaml(source, file, Findings(), frontmatter=True)
    except OverLimit:
        raise
    except InputError:
        return False
    return True


def _mended(source: str, file: str, findings: Findings) -> str:
    """Quote each top-level value that YAML rejects, keeping every line in its place."""
    preamble, *entries = _KEY_AT_MARGIN.split(source)
    if not entries:
        return "prose between two rules"
    mended = ["\n" * preamble.count("\n")]
    line = preamble.count("\n") + 1
    problem = "is not valid YAML, so strict hosts reject this skill"
    if re.search(r"^[ \t]*+[^#\s]", preamble, re.MULTILINE):
        fix = "Write each entry as `key: value`, with no indent"
        findings.warn(Finding(file, 2, f"the start of the frontmatter {problem}", fix))
    for entry in entries:
        lines = entry.count("\n")
        key, _, value = entry.partition(":")
        if not value.startswith((" ", "\t", "\n")) or not _is_yaml(entry, file):
            fix = "Put the value in quotes, after a colon and an ordinary space"
            findings.warn(Finding(file, line, f"{quoted(key)} {problem}", fix))
            entry = f"{key}: {json.dumps(' '.join(value.split()), ensure_ascii=False)}"
            entry += "\n" * lines
        mended.append(entry)
        line += lines
    return "".join(mended)


def _required(document: Document, key: str) -> str:
    value = document.value.get(key, "")
    if not isinstance(value, str):
        document.warn((key,), f"`{key}` is not text, so it is ignored", "Put the value in quotes")
        return ""
    if not value.strip():
        document.warn((key,), f"the frontmatter has no `{key}`", "Add one; hosts need it")
    return value.strip()


def _check_specification(document: Document, name: str, folder: str) -> None:
    for key, limit in _MAX_CHARS.items():
        value = document.value.get(key)
        if isinstance(value, str) and (length := len(value.strip())) > limit:
            problem = f"`{key}` has {length:,} characters, and the specification allows {limit:,}"
            document.warn((key,), problem, "Shorten it")
    if name and (name != name.lower() or not all(word.isalnum() for word in name.split("-"))):
        problem = f"the name {quoted(name)} is not lower-case words joined by hyphens"
        document.warn(("name",), problem, "Write it like `code-review`")
    elif name and folder and name != folder:
        problem = f"the name {quoted(name)} differs from the folder's, {quoted(folder)}"
        document.warn(("name",), problem, "Rename one of them")
    metadata = document.value.get("metadata") or {}
    if not isinstance(metadata, dict) or not all(isinstance(v, str) for v in metadata.values()):
        problem = "the specification allows only keys with text values under `metadata`"
        document.warn(("metadata",), problem, "Flatten it if a host rejects it")


def declared_name(skill_file: bytes) -> str:
    with suppress(InputError):
        return parse_skill_file(as_text(skill_file) or "", "SKILL.md", "", Findings()).name
    return ""
