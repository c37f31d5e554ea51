"""Reads the graders of `claude plugin eval` as checks."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field
from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks
from evals.formats.suites.other_tools.dialects import compiles
from evals.formats.suites.other_tools.tool_names import add_tool_use
from evals.formats.suites.other_tools.translation import Reading, Translated
from evals.formats.suites.pattern_checks import check_glob
from evals.formats.syntax.document import Document, Place
from evals.formats.syntax.fields import Count, Entry, Number, Words
from judges import js_regex

# `input_match` searches a call's JSON, and this is how it says that the command starts.
_COMMAND_STARTS = re.compile(r'\\?"command\\?"(\\s\*)?:(\\s\*| \?)?\\?"')
_A_PATH = re.compile(r"^[\w./\\*-]*\\?\.\w+$")
# What is left of a pattern means the same on a bare command if it has none of JSON's marks.
_MARKS_OF_JSON = re.compile(r'(?<!\[\^)"|\\\\|(?<![\\[])[\^$]|command|description')


@dataclass(frozen=True)
class WrittenGrader:
    document: Document
    place: Place
    name: str
    body: str = ""

    @property
    def skill_pattern(self) -> str | None:
        pattern = self.document.at((*self.place, "input_match"))
        is_on_skills = self.document.at((*self.place, "tool")) == "Skill"
        return pattern if is_on_skills and isinstance(pattern, str) else None


class _File(Entry):
    source: Literal["file"]
    path: Words


_Target = Literal["last_message", "trace", "files", "mock_calls"] | _File


class _Grader(Entry):
    type: Literal["regex", "tool_used", "tool_order", "file_exists", "llm", "baseline"]
    weight: Annotated[Number, Field(gt=0, le=10**6)] = 1
    arm: Literal["with-only", "both"] | None = None
    pattern: str = ""
    flags: str = ""
    match: Annotated[str, Field(pattern=r"^(contains|not_contains|count: ?\d{1,4})$")] = "contains"
    target: _Target = "last_message"
    tool: str = ""
    input_match: str = ""
    min: Count = 1
    max: Count | None = None
    path: str = ""
    exists: bool = True
    criteria: str = ""
    focus: _Target = "last_message"


def names_the_skill(reading: Reading, pattern: str) -> bool:
    """Say whether a pattern over a call of the Skill tool is about the skill under test."""
    words = re.findall(r"[\w-]++(?!:)", re.sub(r"\\[A-Za-z]", " ", pattern).replace("\\", ""))
    for name in reading.skill_names:
        with suppress(js_regex.PatternError):
            if name in words or js_regex.found(pattern, json.dumps({"skill": name})):
                return True
    return not reading.skill_names


def add_grader(reading: Reading, task: Translated, written: WrittenGrader) -> None:
    checks = task.checks.at(written.place, written.document)
    label = f"the grader {quoted(written.name)}"
    if (grader := checks.read(_Grader, label, "name", "description")) is None:
        return
    if grader.type == "tool_used" and grader.tool == "Skill":
        reason = _add_skill_use(reading, checks, grader)
    elif grader.arm == "with-only":
        reason = "is for one arm only"
    elif grader.type == "regex":
        reason = _add_regex(checks, grader, grader.pattern or written.body)
    elif grader.type == "llm":
        reason = _add_criteria(checks, grader, grader.criteria.strip() or written.body)
    elif grader.type == "file_exists":
        reason = _add_file(checks, grader, list(task.starting.files))
    elif grader.type == "tool_used":
        reason = _add_tool_use(task, checks, grader)
    else:
        reason = f"is of the type `{grader.type}`"
    if reason:
        checks.decline(f"{label}, which {reason}")


# Each of the following gives the reason why it cannot add the check, or None once it has.


def _add_skill_use(reading: Reading, checks: Checks, grader: _Grader) -> str | None:
    if grader.input_match and not names_the_skill(reading, grader.input_match):
        return "is about another skill"
    if (wanted := _is_wanted(grader)) is None:
        return "counts calls"
    checks.loads_skill(wanted=wanted)
    return None


def _add_tool_use(task: Translated, checks: Checks, grader: _Grader) -> str | None:
    if (wanted := _is_wanted(grader)) is None:
        return "counts calls"
    start = _COMMAND_STARTS.match(grader.input_match)
    rest = grader.input_match[start.end() :] if start else grader.input_match
    # A file tool's JSON holds the file's text too, and here only its path is searched.
    may_mean_its_text = (
        grader.tool in ("Write", "Edit", "Grep") and rest and not _A_PATH.search(rest)
    )
    if _MARKS_OF_JSON.search(rest) or may_mean_its_text:
        return "searches the JSON of a call"
    # JSON has a command on one line, so there a dot matches a line break too.
    pattern = f"{'(?s)' * ('.*' in rest or '.+' in rest)}{'^' * bool(start)}{rest}"
    add_tool_use(task, checks, grader.tool, wanted=wanted, argument=pattern)
    return None


def _is_wanted(grader: _Grader) -> bool | None:
    return {(1, None): True, (0, 0): False}.get((grader.min, grader.max))


def _add_regex(checks: Checks, grader: _Grader, pattern: str) -> str | None:
    if not pattern:
        checks.error("a `regex` grader has no pattern", "Put it in `pattern`")
        return None
    if isinstance(grader.target, str) and grader.target != "last_message":
        return f"searches `{grader.target}`"
    if set(grader.flags) - set("dgimsu"):
        return f"has the flags {quoted(grader.flags)}"
    flags = "".join(flag for flag in "ims" if flag in grader.flags)
    if grader.match.startswith("count"):
        if re.search(r"\\[1-9k]|\(\?<\w", pattern):
            return "counts the matches of a pattern that refers to its groups"
        count = int(grader.match.partition(":")[2])
        pattern = rf"\A(?>[^]*?(?:{pattern})){{{count}}}(?![^]*?(?:{pattern}))"
    pattern = f"(?{flags}){pattern}" if flags else pattern
    path = glob.escape(tidy_path(grader.target.path)) if isinstance(grader.target, _File) else None
    if compiles(checks, pattern):
        checks.pattern(pattern, wanted=grader.match != "not_contains", glob=path)
    return None


def _add_criteria(checks: Checks, grader: _Grader, criteria: str) -> str | None:
    if grader.focus == "mock_calls":
        return "judges `mock_calls`"
    if not criteria:
        checks.error("an `llm` grader has no criteria", "Write them below its frontmatter")
    elif isinstance(grader.focus, _File):
        checks.expect(f"About the file {grader.focus.path}: {criteria}", grader.weight)
    else:
        checks.expect(criteria, grader.weight)
    return None


def _add_file(checks: Checks, grader: _Grader, starting: list[str]) -> str | None:
    if not grader.path.strip():
        checks.error("a `file_exists` grader has no path", "Put it in `path`")
    elif not check_glob(checks.document, checks.place, checks.subject, grader.path):
        return None
    elif glob.globfilter(starting, grader.path, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB):
        return "counts only new files, where a starting file matches too"
    else:
        checks.file(grader.path, wanted=grader.exists)
    return None
