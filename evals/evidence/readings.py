"""A command may read the skill and do other work at once. Nothing is run to part the two."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from typing import NamedTuple

from evals.evidence.programs import Invocation
from evals.evidence.shell import Statement, joined, statements_in
from evals.formats.files.text import as_text
from evals.workspace.folders import SKILLS_PATH, WORKSPACE_PATH

SKILL_PATH = re.compile(rf"""(?<![\w.-])(?:\.\.)?{SKILLS_PATH}(?![\w.-])[^\s'"`:;,|&()<>]*""")
# Other work may well print a shorter line that a skill also has, such as "OK".
TELLING_CHARACTERS = 20
# A model prints one of these to set what it reads apart from the rest.
_HEADING = re.compile(r"""echo( ["']?[-=#*]{2}[^$`|<>]*)?""")
# After `||`, one of these stands in for a reading that failed.
_FALLBACK = re.compile(r"true|:|echo [^$`|<>]*")
_SHOWS_NAMES = re.compile("du|file|find|grep|ls|rg|stat|tree|wc")
_SHOWS_NO_CONTENT = re.compile("cd|du|echo|file|ls|stat|test|tree|wc")
_LISTING_TOTAL = re.compile(r"total \S+|\d+ total|\d+ director\w+, \d+ files?")
_LINE_NUMBER = re.compile(r"^\s*\d+[\t:-]")


class Parts(NamedTuple):
    work: list[Statement]
    readings: list[Invocation]

    @property
    def work_text(self) -> str:
        return joined(self.work) if self.work else ""


def parts_of(command: str) -> Parts:
    return _parted(statements_in(command))


def work_output(parts: Parts, output: str, skill_files: Mapping[str, bytes]) -> list[str]:
    """Give the lines that the work printed. Blank ones go too, as a gap could show a reading."""
    lines = [line for line in output.splitlines() if line.strip()]
    if not parts.readings:
        return lines
    for reading in parts.readings:
        printed = {"echo": " ".join(reading.words[1:]), "cd": reading.folder}.get(reading.program)
        if printed in lines:
            lines.remove(printed)
        for path in _files_shown_by(reading, skill_files):
            lines = _without_quotations(lines, as_text(skill_files[path]) or "")
    shows_names = any(_SHOWS_NAMES.fullmatch(each.program) for each in parts.readings)
    names = {".", "..", *(name for path in skill_files for name in path.split("/"))}
    # A script's traceback names the skill's path too, and is masked instead.
    finds_path = SKILL_PATH.match if SKILL_PATH.search(parts.work_text) else SKILL_PATH.search
    return [
        line for line in lines if not (finds_path(line) or (shows_names and _lists(line, names)))
    ]


def _parted(statements: Sequence[Statement]) -> Parts:
    parts = Parts([], [])
    has_left_the_workspace = False
    are_readings = [_is_a_reading(each) for each in statements]
    for number, statement in enumerate(statements):
        inner = _parted(statement.parts)
        programs = [each.program for each in statement.invocations]
        if programs == ["cd"] and not statement.parts:
            folder = statement.invocations[0].folder
            if SKILL_PATH.match(folder) or not (has_left_the_workspace or folder != WORKSPACE_PATH):
                # `cd -` prints the folder that it goes back to.
                parts.readings.extend(each for each in statement.invocations if "-" in each.words)
                continue
            has_left_the_workspace = True
        is_beside_a_reading = any(are_readings[max(0, number - 1) : number + 2])
        follows_one = number and are_readings[number - 1] and statements[number - 1].joint == "||"
        if (
            are_readings[number]
            or (is_beside_a_reading and _HEADING.fullmatch(statement.text))
            or (follows_one and _FALLBACK.fullmatch(statement.text))
        ):
            parts.readings.extend(statement.invocations)
            parts.work.extend(_own_part_of_a_cat(statement))
        elif inner.readings and inner.work:
            # The brackets of a group would show that something was taken out of it.
            inner.work[-1].joint = statement.joint
            parts.work.extend(inner.work)
            parts.readings.extend(inner.readings)
        else:
            parts.work.append(statement)
    return parts


def _is_a_reading(statement: Statement) -> bool:
    places = [statement.expanded, *(each.folder for each in statement.invocations)]
    return statement.only_reads and any(map(SKILL_PATH.search, places))


def _own_part_of_a_cat(statement: Statement) -> Iterator[Statement]:
    """One `cat` may show a file of the workspace beside the skill's."""
    match statement.invocations:
        case [cat] if statement.text.startswith("cat ") and cat.words[1:] == tuple(cat.operands):
            if own := [word for word in cat.operands if not SKILL_PATH.match(cat.resolve(word))]:
                yield Statement(" ".join(["cat", *own]), joint=statement.joint)


def _files_shown_by(reading: Invocation, skill_files: Mapping[str, bytes]) -> list[str]:
    if _SHOWS_NO_CONTENT.fullmatch(reading.program):
        return []
    named = [reading.resolve(word) for word in reading.operands]
    return [
        path
        for path in skill_files
        if any(fnmatchcase(f"{SKILLS_PATH}/{path}/", f"{each}/*") for each in named)
    ]


def _without_quotations(lines: list[str], text: str) -> list[str]:
    """Take out each run of the text's lines, once. A lone short line may be the work's own."""
    original = [line.strip() for line in text.splitlines() if line.strip()]
    known = set(original)
    lines = [line for line in lines if _LINE_NUMBER.sub("", line).strip()]
    if original and not text.endswith("\n"):
        lines = list(_parted_after(original[-2:], lines))
    shown = [(x if x.strip() in known else _LINE_NUMBER.sub("", x)).strip() for x in lines]
    if known.isdisjoint(shown):
        return lines
    quoted: set[int] = set()
    for at, source, size in SequenceMatcher(None, shown, original).get_matching_blocks():
        is_numbered = size and shown[at] != lines[at].strip()
        if size > 1 or (size and (not source or is_numbered or _is_telling(shown[at]))):
            quoted.update(range(at, at + size))
    return [line for number, line in enumerate(lines) if number not in quoted]


def _parted_after(ending: Sequence[str], lines: Sequence[str]) -> Iterator[str]:
    """Whatever is printed after a file with no final line break continues its last line."""
    last = ending[-1]
    for before, line in zip(["", *lines], lines, strict=False):
        start, found, rest = line.partition(last)
        follows_the_text = len(ending) == 1 or before.strip().endswith(ending[0])
        is_its_end = found and not _LINE_NUMBER.sub("", start).strip()
        if is_its_end and rest.strip() and (follows_the_text or _is_telling(last)):
            yield from (start + last, rest)
        else:
            yield line


def _is_telling(line: str) -> bool:
    return len(line) >= TELLING_CHARACTERS


def _lists(line: str, names: set[str]) -> bool:
    """Say whether the line is about a skill's file, as those of `ls` and `grep -r` are."""
    ends = (line.partition(":")[0], line.split()[-1])
    is_named = any(posixpath.basename(each.rstrip("/")) in names for each in ends)
    return is_named or bool(_LISTING_TOTAL.fullmatch(line.strip()))
