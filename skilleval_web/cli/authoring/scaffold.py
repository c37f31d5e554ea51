"""This module writes starter files, and never overwrites anything."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from string import Template

from django.utils.text import slugify

from skilleval_web import resources
from skilleval_web.cli.output.console import CommandError, say

# Each runtime has its own sample task, and its own way to ask for tests.
RUNTIMES = {
    "generic": ("a function", "Add tests."),
    "python": ("a Python function", "Add tests that `python3 -m unittest` finds."),
    "ruby": ("a Ruby class", "Add Minitest tests under `test/`."),
    "rails": ("a class for a Rails application", "Add RSpec examples under `spec/`."),
    "node": ("a JavaScript function", "Add tests that `node --test` finds."),
}


def write_starter(folder: Path) -> None:
    name = slugify(folder.resolve().name.replace("_", "-"))[:64] or "my-skill"
    _copy("chat", folder, name=name)
    say(f"Make them your own, or run them as they are: skilleval {shlex.quote(str(folder))}")


def write_skill(name: str, mode: str | None, template: str | None) -> None:
    if template and mode not in (None, "rails"):
        raise CommandError("--template is for --mode rails. Leave one of them out.")
    if template or mode == "rails":
        starter = f"rails/{template or 'service_object'}"
    else:
        starter = mode or "simple"
    _copy(starter, named_folder("skills", name), name=name, title=_title(name))
    say(f"Make it your own, then test it: skilleval run EVAL --skill {name}")


def write_task(name: str, runtime: str) -> None:
    subject, tests = RUNTIMES[runtime]
    _copy("tasks", named_folder("evals", name), title=_title(name), subject=subject, tests=tests)
    say("Describe your own task, and put any starting files beside it.")
    say(f"Then: skilleval run {name} --skill SKILL")


def named_folder(parent: str, name: str) -> Path:
    """Give the folder `name` inside `parent`, refusing a name that could lead elsewhere."""
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name):
        raise CommandError(
            f"{name!r} cannot be a name. Use up to 64 letters, digits and hyphens: `code-review`."
        )
    folder = Path(parent, name)
    if folder.is_symlink():
        raise CommandError(f"Nothing was written, because {folder} is a link. Give another name.")
    return folder


def write_new(files: Mapping[Path, str]) -> None:
    if taken := [str(path) for path in files if path.exists() or path.is_symlink()]:
        raise CommandError(f"Nothing was written, to keep {', '.join(taken)}. Name another folder.")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from error
        say(f"Wrote {path}")


def _copy(starter: str, folder: Path, **values: str) -> None:
    root = resources.TEMPLATES / "starters" / starter
    sources = sorted(source for source in root.rglob("*") if source.is_file())
    texts = (Template(source.read_text("utf-8")).safe_substitute(values) for source in sources)
    write_new({folder / s.relative_to(root): text for s, text in zip(sources, texts, strict=True)})


def _title(name: str) -> str:
    return re.sub("[-_]+", " ", name).strip().capitalize()
