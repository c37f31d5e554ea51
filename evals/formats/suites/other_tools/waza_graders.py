"""Reads waza's graders as checks."""

from collections.abc import Callable
from typing import Any, TypeVar

from wcmatch import glob

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.dialects import add_pattern
from evals.formats.suites.other_tools.python_assertions import add_python_assertion
from evals.formats.suites.other_tools.translation import Reading, add_tool_use, name_other_keys
from evals.formats.suites.tasks.schema import Phrases
from evals.formats.syntax.document import keys_of
from evals.formats.syntax.fields import Entry, Number, Sentences, Words

Config = TypeVar("Config", bound=Entry)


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
    # These belong to `regex`, the older name of this grader.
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


def add_graders(reading: Reading, checks: Checks) -> None:
    listed = checks.document.at(checks.place) or []
    if not isinstance(listed, list):
        checks.error("the graders are not a list", "Start each with `- `")
        return
    for index in range(len(listed)):
        place = (*checks.place, index)
        if (grader := checks.document.read(_Grader, place, "a grader")) is None:
            continue
        name_other_keys(checks.at(place), [*keys_of(_Grader), "description", "model"], grader.label)
        configured = checks.at((*place, "config"))
        if grader.type == "skill_invocation":
            _add_invocation(reading, configured, grader)
        elif grader.type in _ADDERS:
            _ADDERS[grader.type](configured, grader)
        else:
            checks.cannot_honour(grader.label)


def add_behaviour(checks: Checks, grader: _Grader | None = None) -> None:
    config = _config(checks, _Behaviour, grader.label if grader else "`behavior`")
    for tool in config.required_tools if config else ():
        add_tool_use(checks, tool, wanted=True)
    for tool in config.forbidden_tools if config else ():
        add_tool_use(checks, tool, wanted=False)


def _config(checks: Checks, model: type[Config], label: str, *settings: str) -> Config | None:
    name_other_keys(checks, [*keys_of(model), *settings, "description"], of=label)
    if checks.document.at(checks.place) is None and model is not _Diff:
        return model()
    return checks.document.read(model, checks.place, label)


def _add_text(checks: Checks, grader: _Grader) -> None:
    if (config := _config(checks, _Text, grader.label)) is None:
        return
    for wanted, phrases, exact_phrases, patterns in (
        (True, config.contains, config.contains_cs, config.regex_match + config.must_match),
        (
            False,
            config.not_contains,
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
    if (config := _config(checks, _File, grader.label)) is None:
        return
    for wanted, paths in ((True, config.must_exist), (False, config.must_not_exist)):
        for path in paths:
            # In this check waza takes a folder for a file, and our globs match only files.
            may_be_folder = "." not in path.rpartition("/")[2][1:]
            checks.file(_exactly(path) + ("{,/**}" if may_be_folder else ""), wanted=wanted)
    for index, content in enumerate(config.content_patterns):
        here = checks.at((*checks.place, "content_patterns", index))
        name_other_keys(here, keys_of(_Content), of=grader.label)
        here.file(_exactly(content.path), wanted=True)
        for wanted, patterns in ((True, content.must_match), (False, content.must_not_match)):
            for pattern in patterns:
                add_pattern(here, pattern, wanted=wanted, glob=_exactly(content.path))


def _add_diff(checks: Checks, grader: _Grader) -> None:
    config = _config(checks, _Diff, grader.label, "context_dir")
    for index, file in enumerate(config.expected_files if config else ()):
        here = checks.at((*checks.place, "expected_files", index))
        name_other_keys(here, keys_of(_ExpectedFile), of=grader.label)
        here.file(_exactly(file.path), wanted=True)
        for fragment in file.contains:
            if text := (fragment[1:] if fragment[0] in "+-" else fragment).strip():
                here.pattern(literal(text), wanted=fragment[0] != "-", glob=_exactly(file.path))


def _add_code(checks: Checks, grader: _Grader) -> None:
    config = _config(checks, _Code, grader.label)
    if config and config.language != "python":
        checks.cannot_honour(grader.label)
    elif config:
        for expression in grader.assertions or config.assertions:
            add_python_assertion(checks, expression)


def _add_prompt(checks: Checks, grader: _Grader) -> None:
    config = _config(checks, _Prompt, grader.label, "model", "continue_session", "mode")
    words = (config.prompt or config.rubric or grader.rubric).strip() if config else ""
    # One word names a file or one of waza's own rubrics.
    if len(words.split()) > 1 or not words.isascii():
        checks.expect(words, grader.weight if grader.weight > 0 else 1)
    else:
        checks.cannot_honour(grader.label)


def _add_invocation(reading: Reading, checks: Checks, grader: _Grader) -> None:
    if (config := _config(checks, _Invocation, grader.label, "mode", "allow_extra")) is None:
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
    "behavior": add_behaviour,
}
