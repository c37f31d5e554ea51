"""A plugin's parts are its skills, commands, agents, hooks and MCP servers."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.intake import tidy_path
from evals.formats.files.text import canonical, digest_of, read_text
from evals.formats.findings import Findings
from evals.formats.limits import MAX_SKILL_MD_BYTES
from evals.formats.skills.frontmatter import parse_skill_file
from evals.formats.skills.shared_files import named_by_code
from evals.formats.suites.other_tools.places import PLUGIN_MANIFEST
from evals.formats.syntax.document import Document, as_json
from evals.formats.syntax.fields import one_or_more
from evals.formats.syntax.parsing import parse_file

HOOKS_FILE, SERVERS_FILE = "hooks/hooks.json", ".mcp.json"


class PartKind(StrEnum):
    """Scripts rely on these values."""

    SKILL = "skill"
    COMMAND = "command"
    AGENT = "agent"
    HOOK = "hook"
    SERVER = "server"


@dataclass(frozen=True)
class Part:
    kind: PartKind
    # A hook is named after its event.
    name: str
    # This file defines it.
    path: str
    # These are its instructions, or else its settings as JSON.
    body: str
    description: str = ""
    frontmatter: dict[str, Any] = field(default_factory=dict)
    # A hook or a server runs these files of the plugin.
    code: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    def digest(self, files: Mapping[str, bytes]) -> str:
        own = [("", as_json([self.body, self.frontmatter]).encode())]
        return digest_of([*own, *((path, canonical(files[path])) for path in sorted(self.code))])


def is_a_plugin(files: Mapping[str, bytes]) -> bool:
    """Otherwise it is only a set of skills, which a user would install one by one."""
    marks = (PLUGIN_MANIFEST, HOOKS_FILE, SERVERS_FILE)
    has_a_part = any(re.fullmatch(r"(commands|agents)/.+\.md", path) for path in files)
    return has_a_part or any(each in files for each in marks)


def manifest_of(plugin: Bundle, findings: Findings) -> dict[str, Any]:
    if PLUGIN_MANIFEST not in plugin.files:
        return {}
    return _settings(_parsed(plugin, PLUGIN_MANIFEST, findings), "")


def skill_folders_of(files: Mapping[str, bytes], manifest: Mapping[str, Any]) -> list[str]:
    folders = layout.outermost_folders((path for path in files if "/" in path), "SKILL.md")
    if is_a_plugin(files):
        places = ["skills", *_paths(manifest.get("skills"))]
        folders = [each for each in folders if layout.is_inside(f"{each}/", places)]
    return folders or [""] * ("SKILL.md" in files)


def parts_of(plugin: Bundle, findings: Findings) -> Iterator[Part]:
    manifest = manifest_of(plugin, findings)
    for folder in skill_folders_of(plugin.files, manifest):
        path = layout.find(plugin.files, posixpath.join(folder, "SKILL.md")) or ""
        yield _written(plugin, PartKind.SKILL, path, posixpath.basename(folder) or plugin.name)
    for kind in (PartKind.COMMAND, PartKind.AGENT):
        places = _paths(manifest.get(f"{kind}s")) or [f"{kind}s"]
        for path in sorted(plugin.files):
            if path.endswith(".md") and layout.is_inside(f"{path}/", places):
                yield _written(plugin, kind, path, posixpath.basename(path).removesuffix(".md"))
    for kind, key, usual in (
        (PartKind.HOOK, "hooks", HOOKS_FILE),
        (PartKind.SERVER, "mcpServers", SERVERS_FILE),
    ):
        for path, entries in _configured(plugin, manifest, key, usual, findings):
            for name, settings in entries.items():
                yield _run(plugin.files, kind, name, path, as_json(settings))


def _written(plugin: Bundle, kind: PartKind, path: str, name: str) -> Part:
    """The findings on a skill come from reading it as one, and the other kinds have other keys."""
    text = read_text(plugin.files[path], plugin.label(path), MAX_SKILL_MD_BYTES)
    parsed = parse_skill_file(text, plugin.label(path), name, Findings())
    called = name if kind is PartKind.COMMAND else parsed.name
    return Part(kind, called, path, parsed.body, parsed.description, parsed.frontmatter.value)


def _run(files: Mapping[str, bytes], kind: PartKind, name: str, path: str, settings: str) -> Part:
    words = {posixpath.basename(word) for word in re.findall(r"[\w./-]+", settings)}
    outside_skills = {each: data for each, data in files.items() if not each.startswith("skills/")}
    named = [each for each in outside_skills if posixpath.basename(each) in words and "/" in each]
    named += (each for each in outside_skills if "." in each and f"/{each}" in settings)
    return Part(kind, name, path, settings, code=frozenset(named_by_code(named, outside_skills)))


def _configured(
    plugin: Bundle, manifest: Mapping[str, Any], key: str, usual: str, findings: Findings
) -> Iterator[tuple[str, dict[str, Any]]]:
    """A manifest holds such settings itself, or names files that do."""
    for path in dict.fromkeys([usual, *_paths(manifest.get(key))]):
        if path in plugin.files:
            yield path, _settings(_parsed(plugin, path, findings), key)
    for each in one_or_more(manifest.get(key) or []):
        if isinstance(each, dict):
            yield (
                PLUGIN_MANIFEST,
                _settings(Document(plugin.label(PLUGIN_MANIFEST), findings, each), key),
            )


def _parsed(plugin: Bundle, path: str, findings: Findings) -> Document:
    return parse_file(path, plugin.files[path], plugin.label(path), findings)


def _settings(document: Document, key: str) -> dict[str, Any]:
    """They stand under their key, or at the top."""
    place = (key,) if key in document.keys_at(()) else ()
    if isinstance(settings := document.at(place), dict):
        return settings
    document.error(place, "this is no JSON object", "Write it as the client's documentation shows")
    return {}


def _paths(written: object) -> list[str]:
    listed = written if isinstance(written, list) else [written]
    paths = (tidy_path(each) for each in listed if isinstance(each, str))
    return ["" if each == "." else each for each in paths]
