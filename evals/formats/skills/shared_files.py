"""A plugin's skill may name files outside its own folder. They are kept with it, in a folder."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from evals.formats.files.text import as_text
from evals.formats.limits import MAX_SKILL_MD_BYTES

SHARED = "_shared"
_MENTION = re.compile(
    r"(?<![\w./-])(?:(\$\{?CLAUDE_PLUGIN_ROOT\}?\"?/)|(?:\$\{CLAUDE_SKILL_DIR\}/|\{baseDir\}/)?"
    r"(?=\.\./))([\w./@+-]{0,400}[\w/])"
)
_CODE = re.compile(r"\.(py|[cm]?js|ts|rb|sh|bash)$")

# This gives the files at or under a path of the plugin, by their paths there.
PluginReader = Callable[[str], Mapping[str, bytes]]


class Mention(NamedTuple):
    is_from_the_plugins_top: bool
    # Otherwise this starts at the top of the files that hold the mention.
    path: str

    @classmethod
    def of(cls, found: re.Match[str], holder: str) -> "Mention":
        path = found[2] if found[1] else posixpath.join(posixpath.dirname(holder), found[2])
        return cls(bool(found[1]), posixpath.normpath(path))

    @property
    def leaves_the_folder(self) -> bool:
        return self.is_from_the_plugins_top or self.path.startswith("../")

    @property
    def kept_at(self) -> str:
        return posixpath.join(SHARED, re.sub(r"^(\.\./)+", "", self.path))

    def places_in_a_skill(self) -> list[str]:
        """A skill may well name its own files from the plugin's top."""
        own = re.sub(r"^skills/[^/]+/", "", self.path) if self.is_from_the_plugins_top else ""
        return [self.kept_at, own] if self.leaves_the_folder else []


def plugin_top(folder: str, has_a_manifest: Callable[[str], bool]) -> str | None:
    """Give the folder above a skill that has a manifest, or else the one that holds `skills`."""
    above = list(_parents(folder))
    holders = (posixpath.dirname(each) for each in above if posixpath.basename(each) == "skills")
    return next(filter(has_a_manifest, above), next(holders, None))


def shared_files(files: Mapping[str, bytes], folder: str, read: PluginReader) -> dict[str, bytes]:
    """Gather what a skill's Markdown names elsewhere. `folder` is the skill's, in its plugin."""
    shared: dict[str, bytes] = {}
    waiting = [(path, data) for path, data in files.items() if path.endswith(".md")]
    seen: set[str] = set()
    while waiting:
        holder, data = waiting.pop()
        for mention in _mentions_in(holder, data):
            start = "" if mention.is_from_the_plugins_top else folder
            target = posixpath.normpath(posixpath.join(start, mention.path))
            is_outside = mention.leaves_the_folder and not f"{target}/".startswith(f"{folder}/")
            holds_the_skill = target == "." or folder.startswith(f"{target}/")
            if not is_outside or holds_the_skill or target.startswith("..") or target in seen:
                continue
            seen.add(target)
            for path, content in _with_its_modules(target, read).items():
                place = posixpath.normpath(posixpath.join(mention.kept_at, _between(target, path)))
                shared[place] = content
                waiting += [(place, content)] * place.endswith(".md")
    return shared


def with_full_paths(
    text: str,
    holder: str,
    home: str,
    places: Callable[[Mention], list[str]],
    paths: Collection[str],
) -> str:
    """Write each mention as the path under `home` at which a model finds it, if it is there."""

    def full(found: re.Match[str]) -> str:
        for place in filter(None, places(Mention.of(found, holder))):
            if place in paths or any(each.startswith(f"{place}/") for each in paths):
                quote = '"' if found[1] and '"' in found[1] else ""
                return f"{home}{quote}/{place}{'/' * found[2].endswith('/')}"
        return found[0]

    return _MENTION.sub(full, text)


def _mentions_in(holder: str, data: bytes) -> Iterator[Mention]:
    for found in _MENTION.finditer(as_text(data[:MAX_SKILL_MD_BYTES]) or ""):
        yield Mention.of(found, holder)


def _with_its_modules(target: str, read: PluginReader) -> dict[str, bytes]:
    """A script needs the files beside it that it names."""
    found = dict(read(target))
    if target not in found or not _CODE.search(target):
        return found
    beside = read(posixpath.dirname(target)) if "/" in target else {}
    return {
        path: beside.get(path, found[target])
        for path in named_by_code([target], {**beside, **found})
    }


def named_by_code(starts: Collection[str], files: Mapping[str, bytes]) -> set[str]:
    """Give these files, and the code that they name, directly or through other code."""
    found, waiting = set(starts), list(starts)
    while waiting:
        words = set(re.findall(r"[\w-]+", as_text(files[waiting.pop()][:MAX_SKILL_MD_BYTES]) or ""))
        named = {
            path for path in files.keys() - found if _stem(path) in words and _is_code(path, files)
        }
        found |= named
        waiting += named
    return found


def _is_code(path: str, files: Mapping[str, bytes]) -> bool:
    return bool(_CODE.search(path)) or files[path].startswith(b"#!")


def _stem(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if name == "__init__.py" else name.partition(".")[0]


def _between(target: str, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{target}")


def _parents(folder: str) -> Iterator[str]:
    while (above := posixpath.dirname(folder)) != folder:
        yield (folder := above)
