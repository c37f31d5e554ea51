"""An arm's files go where its client looks for them: skills, plugins and instruction files."""

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Self

from evals.clients.interface import Client
from evals.formats.files.bundle import Bundle
from evals.formats.files.layout import files_under
from evals.formats.findings import Findings
from evals.formats.skills import instructions, plugin_parts
from evals.formats.skills.hosts import CODEX_SETTINGS
from evals.formats.skills.kinds import Kind
from evals.formats.skills.plugin_parts import SERVERS_FILE, PartKind
from evals.formats.skills.skill import Skill
from evals.formats.suites.other_tools.places import PLUGIN_MANIFEST
from evals.formats.syntax.document import as_json
from evals.providers.errors import FatalError
from evals.runners.arm import by_folder, folder_names, installed
from evals.runners.counterparts.relay import server_command
from evals.workspace.folders import SKILLS_PATH
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Workspace
from judges.values import Text, Value

# A new version number changes nothing that a model meets, and mocks stand in for the servers.
_NOT_INSTALLED = ("version", "mcpServers")


class Destinations(Value):
    """Each names a folder of the arm's files. Any other folder there is a skill."""

    # These skills lie inside a plugin or a set, and are installed one by one, by these names.
    inner_skills: dict[Text, Text] = {}
    # The client loads these as plugins. Each has the names of its MCP servers.
    plugins: dict[Text, tuple[Text, ...]] = {}
    # These hold files for the project, each with the path of its instruction file.
    projects: dict[Text, Text] = {}

    @classmethod
    def of(cls, skills: Sequence[Skill], client: Client) -> Self:
        inner, plugins, projects = [], {}, {}
        for folder, skill in by_folder(skills).items():
            if skill.kind is Kind.INSTRUCTIONS:
                projects[folder] = skill.main
            elif is_loaded_whole(skill, client):
                plugins[folder] = tuple(p.name for p in skill.parts if p.kind is PartKind.SERVER)
            else:
                parts = (each for each in skill.parts if each.kind is PartKind.SKILL)
                inner += [(each.name, posixpath.dirname(f"{folder}/{each.path}")) for each in parts]
        names = folder_names(name for name, _ in inner)
        inner_skills = {name: path for name, (_, path) in zip(names, inner, strict=True)}
        return cls(inner_skills=inner_skills, plugins=plugins, projects=projects)

    def skills_in(self, workspace: Workspace) -> dict[str, str]:
        """Give each skill's folder among the arm's, by the name that it is installed under."""
        plain = (each.parent.name for each in sorted(workspace.skills.glob("*/SKILL.md")))
        others = {*self.plugins, *self.projects, *self.inner_skills.values()}
        return {name: name for name in plain if name not in others} | self.inner_skills

    def prepare_plugins(self, workspace: Workspace, mocked: Sequence[str]) -> list[str]:
        """Give each plugin its mocks as its own servers, and say which mocks are left."""
        for folder, servers in self.plugins.items():
            commands = {name: server_command(name) for name in servers if name in mocked}
            config = {name: {"command": w[0], "args": w[1:]} for name, w in commands.items()}
            (workspace.skills / folder / SERVERS_FILE).write_text(
                json.dumps({"mcpServers": config})
            )
            # Modes are not kept, and a hook may run any file.
            for path in (workspace.skills / folder).rglob("*"):
                path.chmod(0o755)
        return [name for name in mocked if not any(name in each for each in self.plugins.values())]

    @property
    def plugin_paths(self) -> list[str]:
        return [f"{SKILLS_PATH}/{folder}" for folder in sorted(self.plugins)]

    def in_the_project(
        self, workspace: Workspace, files: Mapping[str, bytes], replaced: Sequence[str]
    ) -> AbstractContextManager[None]:
        """`replaced` are the instruction files of both arms, of which the project keeps no copy."""
        if not replaced:
            return nullcontext()
        assert isinstance(workspace, HostFolder)
        own = (each for folder in self.projects for each in files_under(files, folder).items())
        lent = {p: data for p, data in own if instructions.is_prose(p) or not workspace.has(p)}
        return workspace.holding(dict.fromkeys(replaced) | lent)


def is_loaded_whole(skill: Skill, client: Client) -> bool:
    return bool(skill.parts and plugin_parts.is_a_plugin(skill.files) and client.with_plugins([""]))


def plugin_name(skill: Skill) -> str:
    """A client knows a plugin's parts by this name."""
    return str(_manifest_of(skill)["name"])


def installed_files(skills: Sequence[Skill], client: Client) -> dict[str, bytes]:
    """Files that are only for people are left out, so that an edit to one buys nothing."""
    return {
        f"{folder}/{path}": data
        for folder, skill in by_folder(skills).items()
        for path, data in _files_of(skill, folder, client)
    }


def require_that_it_reads(client: Client, mains: Sequence[str], workspace: Workspace) -> None:
    """Both arms ask this before their first call, so that such a run costs nothing."""

    def read(path: str) -> bytes | None:
        assert isinstance(workspace, HostFolder)
        if (entry := workspace.start.entry(path)) is None or path in mains:
            return None
        return b"@" + entry.data if entry.kind == "link" else entry.data

    for main in mains:
        if why := client.why_unread(main, read):
            raise FatalError(f"{why}. Measure the file that it reads, or choose another runner.")


def _files_of(skill: Skill, folder: str, client: Client) -> Iterator[tuple[str, bytes]]:
    if skill.kind is Kind.INSTRUCTIONS:
        yield from ((path, skill.files[path]) for path in (skill.main, *skill.supporting_files))
        return
    unused = (p for p in skill.parts if p.kind is PartKind.SERVER or p.kind not in client.installs)
    left_out = {each.path for each in unused}
    for path in skill.files:
        is_for_a_host = path in ("SKILL.md", CODEX_SETTINGS)
        if (is_for_a_host or path in skill.supporting_files) and path not in left_out:
            yield path, installed(skill, folder, path)
    if is_loaded_whole(skill, client):
        yield PLUGIN_MANIFEST, as_json(_manifest_of(skill)).encode()


def _manifest_of(skill: Skill) -> dict[str, object]:
    written = plugin_parts.manifest_of(Bundle(skill.files), Findings())
    kept = {key: each for key, each in written.items() if key not in _NOT_INSTALLED}
    return {"name": folder_names([skill.name])[0]} | kept
