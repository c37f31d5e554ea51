"""Reads waza's graders as checks."""

import posixpath
import shlex
from collections.abc import Callable
from typing import Any

from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.dialects import add_pattern
from evals.formats.suites.other_tools.python_assertions import add_python_assertion
from evals.formats.suites.other_tools.tool_names import add_tool_use
from evals.formats.suites.other_tools.translation import Reading, Translated
from evals.formats.suites.tasks.schema import FileEntry, Phrases
from evals.formats.syntax.fields import Count, Entry, Number, Sentences, Words


class _Grader(Entry):
    type: Words
    name: str = ""
    weight: Number = 1
    config: dict[str, Any] = {}
    assertions: Sentences = []
    rubric: str = ""

    @property
    def label(self) -> str:
        return f"the {quoted(self.type)} grader {quoted(self.name) if self.name else ''}".strip()


class _Text(Entry):
    contains: Phrases = []
    not_contains: Phrases = []
    contains_cs: Phrases = []
    not_contains_cs: Phrases = []
    regex_match: Phrases = []
    regex_not_match: Phrases = []
    # These belong to `keyword` and `regex`, the older forms of this grader.
    must_contain: Phrases = []
    must_not_contain: Phrases = []
    must_match: Phrases = []
    must_not_match: Phrases = []


class _Content(Entry):
    path: Words
    must_match: Phrases = []
    must_not_match: Phrases = []


class _File(Entry):
    must_exist: Sentences = []
    must_not_exist: Sentences = []
    content_patterns: list[_Content] = []


class _ExpectedFile(Entry):
    path: Words
    contains: Phrases = []


class _Diff(Entry):
    expected_files: list[_ExpectedFile]


class _Code(Entry):
    assertions: Sentences = []
    language: str = "python"


class _Prompt(Entry):
    prompt: str = ""
    rubric: str = ""


class _Invocation(Entry):
    required_skills: Sentences = []
    forbidden_skills: Sentences = []


class _Behaviour(Entry):
    required_tools: Sentences = []
    forbidden_tools: Sentences = []
    max_tool_calls: Count = 0
    max_iterations: Count = 0


class _Tool(Entry):
    tool: Words
    command_pattern: str = ""
    path_pattern: str = ""


class _Constraints(Entry):
    expect_tools: list[_Tool | Words] = []
    reject_tools: list[_Tool | Words] = []


class _Program(Entry):
    command: Words
    args: list[str] = []


def add_grader(reading: Reading, task: Translated, checks: Checks) -> None:
    if (grader := checks.read(_Grader, "a grader", "description", "model")) is None:
        return
    configured = checks.under("config")
    # waza ignores these too.
    configured.pass_over("description", "skip_if_no_digest", "skip_if_no_match")
    if grader.type == "skill_invocation":
        _add_invocation(reading, configured, grader)
    elif grader.type == "behavior":
        add_behaviour(task, configured)
    elif grader.type == "tool_constraint":
        _add_constraints(task, configured, grader)
    elif grader.type == "program":
        _add_program(reading, task, configured, grader)
    elif grader.type in _ADDERS:
        _ADDERS[grader.type](configured, grader)
    else:
        checks.decline(grader.label)


def add_behaviour(task: Translated, checks: Checks) -> None:
    """waza's examples have a `max_response_time_ms`, which it never reads."""
    if (config := checks.read(_Behaviour, "`behavior`", "max_response_time_ms")) is None:
        return
    for wanted, tools in ((True, config.required_tools), (False, config.forbidden_tools)):
        for tool in tools:
            add_tool_use(task, checks, tool, wanted=wanted)
    # To waza, a limit of 0 is none.
    for key, most in (
        ("max_tool_calls", config.max_tool_calls),
        ("max_turns", config.max_iterations),
    ):
        if most:
            checks.at_most(most, key)


def _add_constraints(task: Translated, checks: Checks, grader: _Grader) -> None:
    if (config := checks.read(_Constraints, grader.label)) is None:
        return
    for wanted, tools in ((True, config.expect_tools), (False, config.reject_tools)):
        for each in (_Tool(tool=t) if isinstance(t, str) else t for t in tools):
            pattern = each.command_pattern or each.path_pattern
            add_tool_use(
                task, checks, each.tool, wanted=wanted, argument=pattern and f"(?i){pattern}"
            )


def _add_program(reading: Reading, task: Translated, checks: Checks, grader: _Grader) -> None:
    """It gets the answer on its standard input, as hidden tests do."""
    if (config := checks.read(_Program, grader.label, "timeout")) is None:
        return
    words, beside = [config.command, *config.args], reading.files.sources[0].beside(reading.main)
    for path in beside.keys() & {posixpath.normpath(each) for each in words}:
        task.hidden.add(checks.place, FileEntry(path=path))
    checks.test(f'WAZA_WORKSPACE_DIR="$PWD" {shlex.join(words)} < "$SKILLEVAL_GUARDS/message"')


def _add_text(checks: Checks, grader: _Grader) -> None:
    if (config := checks.read(_Text, grader.label)) is None:
        return
    for wanted, phrases, exact_phrases, patterns in (
        (
            True,
            config.contains + config.must_contain,
            config.contains_cs,
            config.regex_match + config.must_match,
        ),
        (
            False,
            config.not_contains + config.must_not_contain,
            config.not_contains_cs,
            config.regex_not_match + config.must_not_match,
        ),
    ):
        for phrase in phrases:
            checks.phrase(phrase, wanted=wanted)
        for phrase in exact_phrases:
            checks.pattern(literal(phrase), wanted=wanted)
        for pattern in patterns:
            add_pattern(checks, pattern, wanted=wanted)


def _add_file(checks: Checks, grader: _Grader) -> None:
    if (config := checks.read(_File, grader.label)) is None:
        return
    for wanted, paths in ((True, config.must_exist), (False, config.must_not_exist)):
        for path in paths:
            # In this check waza takes a folder for a file, and our globs match only files.
            may_be_folder = "." not in path.rpartition("/")[2][1:]
            checks.file(_exactly(path) + ("{,/**}" if may_be_folder else ""), wanted=wanted)
    for index, content in enumerate(config.content_patterns):
        here = checks.at((*checks.place, "content_patterns", index))
        here.file(_exactly(content.path), wanted=True)
        for wanted, patterns in ((True, content.must_match), (False, content.must_not_match)):
            for pattern in patterns:
                add_pattern(here, pattern, wanted=wanted, glob=_exactly(content.path))


def _add_diff(checks: Checks, grader: _Grader) -> None:
    config = checks.read(_Diff, grader.label, "context_dir")
    for index, file in enumerate(config.expected_files if config else ()):
        here = checks.at((*checks.place, "expected_files", index))
        here.file(_exactly(file.path), wanted=True)
        for fragment in file.contains:
            if text := (fragment[1:] if fragment[0] in "+-" else fragment).strip():
                here.pattern(literal(text), wanted=fragment[0] != "-", glob=_exactly(file.path))


def _add_code(checks: Checks, grader: _Grader) -> None:
    config = checks.read(_Code, grader.label)
    if config and config.language != "python":
        checks.decline(grader.label)
    elif config:
        for expression in grader.assertions or config.assertions:
            add_python_assertion(checks, expression)


def _add_prompt(checks: Checks, grader: _Grader) -> None:
    config = checks.read(_Prompt, grader.label, "model", "continue_session", "mode")
    words = (config.prompt or config.rubric or grader.rubric).strip() if config else ""
    # One word names a file or one of waza's own rubrics.
    if len(words.split()) > 1 or not words.isascii():
        checks.expect(words, grader.weight if grader.weight > 0 else 1)
    else:
        checks.decline(grader.label)


def _add_invocation(reading: Reading, checks: Checks, grader: _Grader) -> None:
    if (config := checks.read(_Invocation, grader.label, "mode", "allow_extra")) is None:
        return
    for wanted, names in ((True, config.required_skills), (False, config.forbidden_skills)):
        for name in names:
            if reading.is_the_skill(name) and (reading.skill_names or len(names) == 1):
                checks.loads_skill(wanted=wanted)
            else:
                checks.cannot_honour(f"the check on loading the skill {quoted(name)}")


def _exactly(path: str) -> str:
    return glob.escape(tidy_path(path))


_ADDERS: dict[str, Callable[[Checks, _Grader], None]] = {
    "text": _add_text,
    "regex": _add_text,
    "file": _add_file,
    "diff": _add_diff,
    "code": _add_code,
    "prompt": _add_prompt,
    "llm": _add_prompt,
    "keyword": _add_text,
}
