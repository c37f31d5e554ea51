"""Starter files. Nothing is ever overwritten."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from string import Template

from django.utils.text import slugify

from skilleval_web import resources
from skilleval_web.cli.console import CommandError, say


def write_starter(folder: Path) -> None:
    name = slugify(folder.resolve().name.replace("_", "-"))[:64] or "my-skill"
    write_new(
        {
            folder / source.name: Template(source.read_text("utf-8")).safe_substitute(name=name)
            for source in sorted((resources.TEMPLATES / "starters" / "chat").iterdir())
        }
    )
    say(f"Make them your own, or run them as they are: skilleval {shlex.quote(str(folder))}")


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
