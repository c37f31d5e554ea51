"""Which of an answer's HTML and SVG a reader could open as it stands, in files or in its text."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from evals.workspace.changes import is_by_product

HTML, SVG, STYLES = (".html", ".htm"), ".svg", ".css"
MOST_FILES_SEARCHED = 200

# No pattern here may search far from each of many starts, since a model wrote the text.
_PREAMBLE = r"(?is)(?>\s|<\?xml[^>]*>|<!doctype svg[^>]*>|<!--.*?-->)*"
_WHOLE_PAGE = re.compile(_PREAMBLE + r"<(?:!doctype html|html|head|body|meta|title)[\s>]")
_WHOLE_SVG = re.compile(_PREAMBLE + r"<svg[\s>]")
_CODE = re.compile(r"(?is)<(script|style|pre|code)\b.*?(?:</\1>|\Z)")
_TEMPLATE_SYNTAX = re.compile(r"\{\{|\{%|<%|<\?(?:php|=)|\sth:\w+=|%PUBLIC_URL%|%sveltekit|@Render")
_NEEDS_A_BUILD = re.compile(r"""src=["'][^"']{0,200}\.(?:tsx?|jsx|vue)["']|<app-root""")
_MOUNTS_A_MODULE = re.compile(r"""src=["']/src/main\.js["']""")
_NO_READERS_FOLDER = re.compile(
    r"(?i)(^|/)(_?(templates|layouts|includes|partials)|views|htmlcov|coverage|playwright-report"
    r"|(__)?(fixtures|snapshots)(__)?|testdata|site-packages|\.[^/]+)/"
)
_LOCAL_FILE = re.compile(
    r"""(?:href|src)=["']?(?:\.?/)?((?:[\w-]{1,40}/){0,4}[\w-]{1,40}\.(css|js))\b"""
)
_LANGUAGES = {"css": ("css",), "js": ("js", "javascript")}


class GivenPages(NamedTuple):
    paths: list[str]
    files: dict[str, bytes]
    # Otherwise a block was left over, which may be a file that a page asks for.
    are_whole: bool


def may_be_drawn(path: str) -> bool:
    is_aside = is_by_product(path) or _NO_READERS_FOLDER.search(path)
    return path.lower().endswith((*HTML, SVG, STYLES)) and not is_aside


def pages_among(
    changed: Collection[str], others: Iterable[str], text_of: Callable[[str], str]
) -> list[str]:
    """Give the pages that changed, or whose style sheet or SVG did, the likeliest first."""
    parts = [path for path in changed if not path.lower().endswith(HTML)]
    unchanged = (path for path in others if parts and may_be_drawn(path) and path not in changed)
    pages, used = [], set()
    candidates = [*sorted(changed, key=_place), *sorted(unchanged, key=_place)]
    for path in [each for each in candidates if each.lower().endswith(HTML)][:MOST_FILES_SEARCHED]:
        text = text_of(path)
        own = [each for each in parts if posixpath.basename(each) in text]
        if (own or path in changed) and is_a_page(text):
            pages.append(path)
            used.update(own)
    drawings = (path for path in parts if path.lower().endswith(SVG) and path not in used)
    return pages + sorted(filter(text_of, drawings), key=_place)


def is_a_page(text: str) -> bool:
    """A fragment, a template and the shell of an application would all look broken."""
    if not _WHOLE_PAGE.match(text) or _NEEDS_A_BUILD.search(text) or _MOUNTS_A_MODULE.search(text):
        return False
    return not _TEMPLATE_SYNTAX.search(_CODE.sub("", text))


def pages_given_in(message: str) -> GivenPages:
    """A page's style sheets and scripts often follow it, in blocks of their own."""
    blocks = list(_blocks(message)) if "<" in message else []
    files: dict[str, str] = {}
    for language, text in blocks:
        if language in ("", "html", "htm", "svg", "xml"):
            if is_a_page(text):
                files[f"page-{len(files) + 1}.html"] = text
            elif _WHOLE_SVG.match(text) and (language != "html" or "xmlns=" in text):
                files[f"drawing-{len(files) + 1}.svg"] = _with_a_namespace(text)
    paths, are_whole = list(files), True
    asked_for = dict(_LOCAL_FILE.findall("\n".join(files.values())))
    for extension, languages in _LANGUAGES.items():
        names = [name for name, each in asked_for.items() if each == extension]
        texts = [text for language, text in blocks if language in languages]
        if len(names) == len(texts):
            files.update(zip(names, texts, strict=True))
        elif names and texts:
            are_whole = False
    return GivenPages(paths, {path: text.encode() for path, text in files.items()}, are_whole)


def _blocks(message: str) -> Iterator[tuple[str, str]]:
    if (_WHOLE_PAGE.match(message) or _WHOLE_SVG.match(message)) and message.rstrip()[-1] == ">":
        yield "", message
        return
    for token in MarkdownIt().disable("inline").parse(message):
        if token.type == "fence":
            yield re.split(r"\W", token.info.strip().lower())[0], token.content


def _with_a_namespace(svg: str) -> str:
    """An SVG that is meant to be pasted into a page needs none, and a file does."""
    has_one = re.search(r"xmlns\s*=", svg)
    return svg if has_one else svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


def _place(path: str) -> tuple[int, bool, str]:
    return path.count("/"), not posixpath.basename(path).startswith("index."), path
