"""These are the files in which the two arms differ, and how an answer can test each."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from evals.formats.files.text import as_text
from evals.formats.skills.skill import Skill
from evals.runners.arm import by_folder
from judges.pairs import Activity, Side
from judges.values import Text, Value

_SCRIPT_FOLDERS = ("scripts/", "bin/")
_CODE = re.compile(r"\.(py|[cm]?js|ts|rb|pl|php|sh|bash|ps1|lua|R)$")
_RUN_BY_AN_INTERPRETER = re.compile(
    r"\b(?:python3?|node|ruby|perl|php|bash|sh|bun|tsx|uv run|deno run) +[\"']?+(\S++)"
)


class ChangedFile(Value):
    # A file that was removed can only be met on the baseline's side.
    side: Side
    folder: Text
    path: Text
    is_script: bool
    is_text: bool
    # These scripts of the skill name it, themselves or through other scripts.
    used_by: tuple[Text, ...] = ()

    def __str__(self) -> str:
        return f"{self.path} (removed)" if self.side is Side.BASELINE else self.path

    def was_exercised_in(self, activity: Activity) -> bool:
        """Reading a script does not show that it works."""
        own = f"{self.folder}/{self.path}"
        users = (f"{self.folder}/{path}" for path in self.used_by)
        was_run = not activity.scripts_tried.isdisjoint([own, *users])
        return was_run or (not self.is_script and own in activity.files_read)


def changed_files(skills: Mapping[Side, Sequence[Skill]]) -> Iterator[ChangedFile]:
    """Against no skill, every file is new."""
    old, new = (by_folder(skills[side]) for side in Side)
    counterparts: list[tuple[str, Skill | None]] = [*old.items()] or [("", None)] * len(new)
    for (folder, skill), (old_folder, before) in zip(new.items(), counterparts, strict=True):
        yield from _described(Side.CANDIDATE, folder, skill, skill.files_unlike(before))
        if before:
            removed = [path for path in before.supporting_files if path not in skill.files]
            yield from _described(Side.BASELINE, old_folder, before, removed)


def _described(side: Side, folder: str, skill: Skill, paths: list[str]) -> Iterator[ChangedFile]:
    scripts = _scripts(skill) if paths else {}
    users = _direct_users(skill, scripts)
    for path in paths:
        yield ChangedFile(
            side=side,
            folder=folder,
            path=path,
            is_script=path in scripts,
            is_text=as_text(skill.files[path]) is not None,
            used_by=_all_users(path, users),
        )


def _scripts(skill: Skill) -> dict[str, set[str]]:
    """Give each script's words. Code elsewhere is taken for an example, which is only read."""
    invoked = {
        posixpath.basename(word.rstrip("`'\".,;)"))
        for word in _RUN_BY_AN_INTERPRETER.findall(skill.body)
    }
    return {
        path: set(re.findall(r"[\w-]+", as_text(data) or ""))
        for path, data in skill.supporting_files.items()
        if data.startswith(b"#!")
        or posixpath.basename(path) in invoked
        or (path.startswith(_SCRIPT_FOLDERS) and (_CODE.search(path) or "." not in path))
    }


def _direct_users(skill: Skill, scripts: Mapping[str, set[str]]) -> dict[str, list[str]]:
    return {
        path: [script for script, words in scripts.items() if name in words]
        for path in skill.supporting_files
        if (name := _name_in_code(path))
    }


def _name_in_code(path: str) -> str:
    """A script imports a module by its name without the extension, and a package by its folder."""
    folder, file = posixpath.split(path)
    return posixpath.basename(folder) if file == "__init__.py" else file.partition(".")[0]


def _all_users(path: str, direct: Mapping[str, list[str]]) -> tuple[str, ...]:
    found: set[str] = set()
    waiting = [path]
    while waiting:
        new = set(direct.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return tuple(sorted(found - {path}))
