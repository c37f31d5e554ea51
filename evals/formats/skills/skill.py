"""Reads a bundle as a skill, or as an instruction file or a plugin, which are measured alike."""

import posixpath
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import as_text, canonical, digest_of, read_text
from evals.formats.findings import Finding, Findings, input_error, quoted
from evals.formats.limits import MAX_NAME_CHARS, MAX_SKILL_MD_BYTES
from evals.formats.skills import hosts, instructions, plugin_parts
from evals.formats.skills.frontmatter import parse_skill_file
from evals.formats.skills.kinds import KIND_FILE, Identity, Kind
from evals.formats.skills.locating import locate_skill
from evals.formats.skills.mentions import broken_links, named_paths
from evals.formats.skills.plugin_parts import Part, PartKind
from evals.formats.skills.shared_files import Mention, plugin_top, shared_files, with_full_paths
from evals.formats.skills.shown_files import files_to_show
from evals.formats.suites.other_tools import places
from judges.values import storable

_AS_A_PLUGIN = " (plugin)"


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    frontmatter: dict[str, Any]
    # These are all the files that a model may be shown, so they never include an answer key.
    files: dict[str, bytes] = field(repr=False)
    warnings: tuple[Finding, ...] = ()
    # This is the project of a version that was read from the records.
    stored_in: str = field(default="", compare=False)
    kind: Kind = Kind.SKILL
    # This is the path of the file that holds the body, or of a plugin's manifest.
    main: str = "SKILL.md"
    # A plugin's body is that of all its parts which have instructions.
    parts: tuple[Part, ...] = ()

    @cached_property
    def digest(self) -> str:
        return digest_of((path, canonical(self.files[path])) for path in sorted(self.files))

    @property
    def listing(self) -> str:
        is_listed = self.kind is Kind.SKILL
        return hosts.listing(self.description, self.frontmatter, self.files) if is_listed else ""

    @cached_property
    def supporting_files(self) -> dict[str, bytes]:
        """The files besides the main one that a model may come to use."""
        left_out = {self.main, KIND_FILE, *hosts.never_shown(self.body, self.files)}
        return {path: data for path, data in self.files.items() if path not in left_out}

    @cached_property
    def members(self) -> dict[str, "Skill"]:
        """What a user can invoke by name: itself, or a plugin's skills and commands, by path."""
        if self.kind is Kind.SKILL:
            return {self.main: self}
        return {
            each.path: Skill(each.name, each.description, each.body, each.frontmatter, {})
            for each in self.parts
            if each.kind in (PartKind.SKILL, PartKind.COMMAND)
        }

    @property
    def replaced_files(self) -> list[str]:
        """A project's own copies of these reach neither arm."""
        paths = self.files if self.kind is Kind.INSTRUCTIONS else ()
        return sorted(filter(instructions.usual_name, paths))

    def files_unlike(self, other: "Skill | None") -> list[str]:
        """Give the supporting files that the other skill lacks, or has with another content."""
        theirs = other.files if other else {}
        return [
            path
            for path, data in self.supporting_files.items()
            if path not in theirs or canonical(data) != canonical(theirs[path])
        ]

    def named_files(self) -> dict[str, str]:
        """Give the text files that the body names by path, in order of mention."""
        body = self.installed_at(".", self.body)
        paths = named_paths(body, self.name, self.files.keys() - {self.main})
        return {path: text for path in paths if (text := as_text(self.files[path])) is not None}

    def installed_at(self, home: str, text: str, holder: str = "SKILL.md") -> str:
        """Give the text of one of its files, with full paths for what it names in its plugin."""
        places = (lambda each: [each.path]) if self.parts else Mention.places_in_a_skill
        return with_full_paths(text, holder, home, places, self.files)


def read_skill(bundle: Bundle) -> Skill:
    folder, main = locate_skill(bundle)
    identity = Identity.in_files(folder.files)
    if identity and identity.kind is Kind.PLUGIN:
        return _read_plugin(folder, identity)
    if identity or instructions.usual_name(main):
        return _read_instructions(folder, main)
    file = folder.label(main)
    findings = Findings(warnings=list(folder.warnings))
    text = read_text(folder.files[main], file, MAX_SKILL_MD_BYTES)
    if not text.strip():
        raise input_error(file, "the file is empty", "Write the skill's instructions in it")
    if main != "SKILL.md":
        findings.warn(Finding(file, None, "hosts look for `SKILL.md`", "Rename the file"))
    is_in_own_folder = main.lower() == "skill.md"
    folder_name = folder.name if is_in_own_folder else posixpath.splitext(main)[0]
    parsed = parse_skill_file(text, file, folder_name, findings)
    if not parsed.body:
        problem = "there is nothing below the frontmatter, so the model gets no instructions"
        findings.warn(Finding(file, None, problem, "Write them below the closing `---`"))
    files = {"SKILL.md": folder.files[main], **files_to_show(folder, main, findings)}
    files |= _shared_in(bundle, files)
    for line, path in broken_links(
        with_full_paths(parsed.body, main, ".", Mention.places_in_a_skill, files), files
    ):
        problem = f"{quoted(path)} is not among the skill's files, so the model cannot read it"
        fix = "Add the file to the skill's folder, or correct the path"
        if similar := layout.find(files, path):
            fix = f"Write it as {quoted(similar)}, since letter case counts on Linux"
        findings.warn(Finding(file, parsed.body_line + line, problem, fix))
    return Skill(
        name=parsed.name,
        description=parsed.description,
        body=parsed.body,
        frontmatter=parsed.frontmatter.value,
        files=files,
        warnings=findings.settle(),
    )


def as_a_whole(bundle: Bundle) -> Bundle:
    """Have a plugin, or a folder of skills, read as one thing."""
    if Identity.in_files(bundle.files):
        return bundle
    name = plugin_parts.manifest_of(bundle, Findings()).get("name")
    name = " ".join(storable(name).split()) if isinstance(name, str) else ""
    main = places.PLUGIN_MANIFEST if places.PLUGIN_MANIFEST in bundle.files else KIND_FILE
    name = (name or bundle.name or Kind.PLUGIN)[:MAX_NAME_CHARS]
    identity = Identity(kind=Kind.PLUGIN, name=name, main=main)
    return replace(bundle, files=bundle.files | identity.as_file())


def _read_plugin(folder: Bundle, identity: Identity) -> Skill:
    findings = Findings(warnings=list(folder.warnings))
    manifest = plugin_parts.manifest_of(folder, findings)
    skills = [each for each in plugin_parts.skill_folders_of(folder.files, manifest) if each]
    skills = [each for each in skills if not layout.is_usual_answer_key(f"{each}/")]
    rest = {path: data for path, data in folder.files.items() if not layout.is_inside(path, skills)}
    files = files_to_show(replace(folder, files=rest), "", findings)
    for each in skills:
        skill = read_skill(replace(folder.folder(each), warnings=()))
        files |= {f"{each}/{path}": data for path, data in skill.files.items()}
        # What a skill names outside its own folder may well be in the plugin.
        findings.warnings += (w for w in skill.warnings if not w.problem.startswith("`../"))
    parts = tuple(plugin_parts.parts_of(replace(folder, files=files), findings))
    if not (parts or findings.errors):
        problem = "there is no skill, command, agent, hook or MCP server here"
        raise input_error(folder.label(), problem, "Give a plugin's folder, or a folder of skills")
    description = manifest.get("description")
    # A history goes by its name, and a plugin is often named after its main skill.
    has_a_namesake = any((p.kind, p.name) == (PartKind.SKILL, identity.name) for p in parts)
    return Skill(
        name=identity.name[: MAX_NAME_CHARS - len(_AS_A_PLUGIN)] + _AS_A_PLUGIN * has_a_namesake,
        description=storable(description) if isinstance(description, str) else "",
        body="\n\n".join(each.body for each in parts if each.path.endswith(".md")),
        frontmatter={},
        files=files,
        warnings=findings.settle(),
        kind=Kind.PLUGIN,
        main=identity.main,
        parts=parts,
    )


def _read_instructions(folder: Bundle, written: str) -> Skill:
    findings = Findings(warnings=list(folder.warnings))
    text = read_text(folder.files[written], folder.label(written), MAX_SKILL_MD_BYTES)
    if not text.strip():
        raise input_error(folder.label(written), "the file is empty", "Write instructions in it")
    main = posixpath.join(posixpath.dirname(written), instructions.usual_name(written) or "")
    if not instructions.usual_name(main):
        raise input_error(folder.label(KIND_FILE), "it names no instruction file", "Remove it")
    found = instructions.with_imports(main, (folder.files | {main: folder.files[written]}).get)
    imported = {path: data for path, data in found.items() if data is not None}
    if KIND_FILE not in folder.files:
        for path in instructions.unread_imports(found):
            problem = f"it imports {quoted(path)}, which the model is not given"
            findings.warn(
                Finding(folder.label(written), None, problem, "Upload a folder with both")
            )
    others = files_to_show(replace(folder, files=imported), main, findings)
    return Skill(
        name=main[-MAX_NAME_CHARS:],
        description="",
        body=text.strip(),
        frontmatter={},
        files={main: imported[main], **others, **instructions.identity_of(main).as_file()},
        warnings=findings.settle(),
        kind=Kind.INSTRUCTIONS,
        main=main,
    )


def _shared_in(bundle: Bundle, files: dict[str, bytes]) -> dict[str, bytes]:
    """An upload may hold a skill together with its plugin."""
    folder = next(iter(layout.outermost_folders(bundle.files, holding="SKILL.md")), "")
    top = plugin_top(
        folder, lambda each: posixpath.join(each, places.PLUGIN_MANIFEST) in bundle.files
    )
    if top is None:
        return {}
    plugin = {p: data for p, data in bundle.folder(top).files.items() if "evals/" not in p.lower()}

    def read(path: str) -> dict[str, bytes]:
        return {p: data for p, data in plugin.items() if layout.is_inside(f"{p}/", [path])}

    found = shared_files(files, folder.removeprefix(top).lstrip("/"), read)
    return {p: data for p, data in found.items() if p not in layout.stray_answer_keys(found)}
