"""A stored skill or suite is edited as text, and two versions can be diffed."""

import difflib
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from evals.formats.files.bundle import Bundle
from evals.formats.files.text import as_text, canonical, read_text
from evals.formats.findings import input_error, quoted
from evals.formats.skills.kinds import KIND_FILE
from evals.formats.skills.skill import Skill, read_skill
from evals.formats.suites.suite import Suite, read_suite
from evals.formats.syntax.document import UNREVIEWED

# A draft is written with this mark as the first line of its file.
_DRAFT_MARK = re.compile(rf'^[ \t]*"?{UNREVIEWED}"?: true,?[ \t]*\r?\n'.encode(), re.MULTILINE)


def text_of(skill: Skill) -> str:
    return read_text(skill.files[skill.main], skill.main)


def edited_skill(skill: Skill, text: str) -> Skill:
    edited = read_skill(Bundle(skill.files | {skill.main: _as_typed(text)}, skill.name))
    if edited.name != skill.name:
        problem = f"the name is now {quoted(edited.name)}, which would make it another skill"
        raise input_error(
            skill.main, problem, f"Keep {quoted(skill.name)}, or upload it as a new skill"
        )
    return edited


def edited_suite(suite: Suite, texts: dict[str, str]) -> Suite:
    """Give the suite with these files replaced. Saving a draft counts as reviewing it."""
    files = suite.files | {
        path: with_line_endings_of(suite.files[path], text) for path, text in texts.items()
    }
    if suite.unreviewed:
        files = {name: _DRAFT_MARK.sub(b"", data, count=1) for name, data in files.items()}
    elif files == suite.files:
        # Today's reader may make more of these files than the one that stored them.
        return replace(suite, is_stored=False)
    return replace(read_suite(Bundle(files)), name=suite.name)


def is_unchanged(original: bytes, text: str) -> bool:
    return _as_typed(text) == canonical(original)


def _as_typed(text: str) -> bytes:
    """Undo the CRLF line ends that a browser sends, whatever was typed."""
    return text.replace("\r\n", "\n").encode()


def with_line_endings_of(original: bytes, text: str) -> bytes:
    """Keep a file's byte-order mark and line ends, which may be the very point of its task."""
    if is_unchanged(original, text):
        return original
    typed = _as_typed(text)
    if original.count(b"\r\n") * 2 > original.count(b"\n"):
        typed = typed.replace(b"\n", b"\r\n")
    return BOM_UTF8 + typed if original.startswith(BOM_UTF8) else typed


def diff_of_an_edit(skill: Skill, edited: str) -> str:
    """Give the diff between its main file and another text for that."""
    old, new = ({skill.main: text.encode()} for text in (text_of(skill), edited))
    return "\n".join(diff_of_files(old, new))


def diff_of_files(old: dict[str, bytes], new: dict[str, bytes]) -> Iterator[str]:
    """Give the lines of a diff between two versions, SKILL.md first."""
    for path in sorted(
        (old | new).keys() - {KIND_FILE}, key=lambda path: (path != "SKILL.md", path)
    ):
        if old.get(path) == new.get(path):
            continue
        before, after = (as_text(files.get(path, b"")) for files in (old, new))
        yield f"diff {path}"
        if before is None or after is None:
            yield "It is not text."
        else:
            yield from islice(
                difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""), 2, None
            )
