"""Finds the skill in a bundle, and its names, without reading all of it."""

import posixpath
from contextlib import suppress

from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.files.text import read_text
from evals.formats.findings import Finding, Findings, InputError, input_error, quoted
from evals.formats.limits import MAX_SKILL_MD_BYTES
from evals.formats.skills import instructions, plugin_parts
from evals.formats.skills.frontmatter import parse_skill_file
from evals.formats.skills.kinds import Identity


def locate_skill(bundle: Bundle) -> tuple[Bundle, str]:
    """Give the skill's own folder, and the name of its main file."""
    if identity := Identity.in_files(bundle.files):
        return bundle, identity.main
    folders = layout.outermost_folders(bundle.files, holding="SKILL.md")
    if len(folders) > 1:
        names = ", ".join(quoted(f"{folder}/SKILL.md") for folder in folders[:10])
        problem = f"there are {len(folders)} skills here: {names}{', …' * (len(folders) > 10)}"
        raise input_error(bundle.label(), problem, "Give one skill's folder")
    folder = bundle.folder(folders[0]) if folders else bundle
    if main := layout.find(folder.files, "SKILL.md") or lone_markdown_file(folder):
        return folder, main
    if len(found := instructions.instruction_files_in(bundle.files)) == 1:
        return bundle, found[0]
    fix = "Give a skill's folder, its SKILL.md or a zip of the folder"
    if found:
        fix = f"To measure an instruction file, give only one of {' and '.join(found)}"
    if plugin_parts.is_a_plugin(bundle.files):
        fix = "To measure this plugin as one thing, add --whole"
    missing = Finding(bundle.label(), None, "there is no SKILL.md here", fix)
    raise InputError(missing, warnings=bundle.warnings)


def names_of(bundle: Bundle) -> set[str]:
    """Give what a suite may call the skill: its folder's name, and its own if that can be read."""
    folder, main = locate_skill(bundle)
    if identity := Identity.in_files(folder.files):
        return {identity.name, folder.name} - {""}
    names = {folder.name}
    with suppress(InputError):
        text = read_text(folder.files[main], main, MAX_SKILL_MD_BYTES)
        names.add(parse_skill_file(text, main, folder.name, Findings()).name)
    return names - {""}


def lone_markdown_file(bundle: Bundle) -> str | None:
    """Find a skill saved under another name, such as `SKILL (1).md` or `review-v2.md`."""
    if len(bundle.files) != 1:
        return None
    (path,) = bundle.files
    is_markdown = posixpath.splitext(path)[1].lower() in (".md", ".markdown", ".txt")
    return path if is_markdown and path.lower() not in ("task.md", "readme.md") else None
