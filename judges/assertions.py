"""Check one answer against a task's assertions."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wcmatch import glob

from judges import js_regex
from judges.tasks import Assertions, FilePattern
from judges.values import Text, TextSet, Value

_STRAIGHT = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u00a0\u202f", "'''\"\"  ")
_QUOTED_OF_A_CALL = 200
# These calls hand a command to another machine, so their arguments are no prose.
_PASSES_A_COMMAND_ON = re.compile(r"([\w-]+ ){0,2}(docker|exec|kubectl|podman|run|ssh) ")
_COMMAND_IN_JSON = re.compile(r'"(?:cmd|command|script)": "((?:[^"\\]|\\.)*)"')
_APOSTROPHE = re.compile(r"(?<=\w)[\u2019\u02bc](?=\w)")


class Check(Value):
    requirement: Text
    passed: bool
    # One that no baseline could pass is shown, and stays out of the score.
    counts: bool = True
    # This is what hidden tests printed, or why a check came out as it did.
    detail: Text = ""
    # Some tests give part of the credit, from 0 to 1.
    reward: float | None = None
    is_of_hidden_tests: bool = False
    # Hidden tests failed as the answer's code asked for these, which the sandbox lacks.
    lacking: TextSet = frozenset()
    # Hidden tests that failed were refused these.
    refused_hosts: TextSet = frozenset()

    @property
    def credit(self) -> float:
        return float(self.passed) if self.reward is None else self.reward

    @classmethod
    def of_hidden_tests(
        cls, command: str, *, passed: bool, detail: str, reward: float | None = None
    ) -> "Check":
        return cls(
            requirement=f"must pass the hidden tests: {command.strip()}",
            passed=passed,
            detail=detail,
            reward=reward,
            is_of_hidden_tests=True,
        )


@dataclass(frozen=True)
class Observed:
    """This is what an answer left behind, and what it did to get there."""

    paths: Collection[str]
    # This gives a file's text, or None where it has none.
    text_of: Callable[[str], str | None]
    commands_run: Sequence[str]
    commands_attempted: Sequence[str]


class Call(NamedTuple):
    name: str
    arguments: str
    is_to_a_service: bool
    # A call of a tool that was not there has only been attempted.
    was_made: bool = True

    def __str__(self) -> str:
        return f"{self.name} {self.arguments}".strip()

    def matches(self, pattern: str, names_of_calls: Collection[str]) -> bool:
        """Arguments carry prose, which may well mention a call.

        So only a service's may match by themselves, and not where they merely name another call.
        """
        text, pattern = _composed(f"{self.name} {self.arguments}"), _composed(pattern)
        if (start := js_regex.start_of_match(pattern, text)) is None:
            return False
        if start < len(self.name):
            return True
        if not self.is_to_a_service:
            return False
        first_word = re.split(r"[^\w/-]", text[start:], maxsplit=1)[0]
        if first_word not in names_of_calls or _PASSES_A_COMMAND_ON.match(text):
            return True
        return any(js_regex.found(pattern, each) for each in _COMMAND_IN_JSON.findall(text))


def check(assertions: Assertions, *texts: str, earlier: str = "") -> tuple[Check, ...]:
    """Check an answer's texts. A pattern that times out is no pass or fail, but a PatternError.

    Characters that a reader would not tell apart are equal. What the user was told `earlier` is
    searched too, and counts towards the least length alone.
    """
    length = sum(len(_composed(text)) for text in texts)
    texts += (earlier.strip(),) if earlier else ()
    results = []
    for phrase in assertions.must_contain:
        results.append((f"must contain: {phrase}", any(_has(phrase, each) for each in texts)))
    for phrase in assertions.must_not_contain:
        is_found = any(_has(phrase, each) for each in texts)
        results.append((f"must not contain: {phrase}", not is_found))
    for pattern in assertions.regex_match:
        results.append((f"must match: {pattern}", any(_matches(pattern, each) for each in texts)))
    for pattern in assertions.regex_not_match:
        is_found = any(_matches(pattern, each) for each in texts)
        results.append((f"must not match: {pattern}", not is_found))
    if (least := assertions.min_length) is not None:
        results.append((f"must have at least {least} characters", length + len(earlier) >= least))
    if (most := assertions.max_length) is not None:
        results.append((f"must have at most {most} characters", length <= most))
    return tuple(Check(requirement=text, passed=passed) for text, passed in results)


def check_work(
    assertions: Assertions, observed: Observed, uncounted: Collection[str]
) -> Iterator[Check]:
    """`uncounted` are the patterns under `ran` that no baseline could meet."""
    for path in assertions.file_exists:
        yield Check(
            requirement=f"must have the file: {path}", passed=bool(among(observed.paths, path))
        )
    for path in assertions.file_absent:
        yield Check(
            requirement=f"must have no file: {path}", passed=not among(observed.paths, path)
        )
    for each in assertions.file_contains:
        yield _check_files(each, observed, is_wanted=True)
    for each in assertions.file_not_contains:
        yield _check_files(each, observed, is_wanted=False)
    for pattern in assertions.ran:
        passed = any(_matches(pattern, command) for command in observed.commands_run)
        yield Check(
            requirement=f"must run: {pattern}", passed=passed, counts=pattern not in uncounted
        )
    for pattern in assertions.did_not_run:
        passed = not any(_matches(pattern, command) for command in observed.commands_attempted)
        yield Check(requirement=f"must not run: {pattern}", passed=passed)


def check_calls(
    assertions: Assertions, calls: Sequence[Call], names_of_calls: Collection[str]
) -> Iterator[Check]:
    for pattern in assertions.called:
        passed = any(each.was_made and each.matches(pattern, names_of_calls) for each in calls)
        yield Check(requirement=f"must call: {pattern}", passed=passed)
    for pattern in assertions.did_not_call:
        found = next((each for each in calls if each.matches(pattern, names_of_calls)), None)
        yield Check(
            requirement=f"must not call: {pattern}",
            passed=found is None,
            detail=f"It tried: {str(found)[:_QUOTED_OF_A_CALL]}" if found else "",
        )


def check_steps(assertions: Assertions, calls_by_turn: Sequence[int]) -> Iterator[Check]:
    for most, made, unit in (
        (assertions.max_tool_calls, sum(calls_by_turn), "calls of tools"),
        (assertions.max_turns, len(calls_by_turn), "turns"),
    ):
        if most is not None:
            yield Check(
                requirement=f"must take at most {most} {unit}",
                passed=made <= most,
                detail=f"It took {made}.",
            )


def check_loading(
    assertions: Assertions, *, has_a_skill: bool, has_loaded: bool | None
) -> Iterator[Check]:
    """`has_loaded` is None where the model had no choice."""
    if (is_wanted := assertions.loads_skill) is not None:
        no_choice = "The runner puts the skill in the prompt, so the model had no choice."
        yield Check(
            requirement=f"must {'' if is_wanted else 'not '}load the skill",
            passed=(has_a_skill if has_loaded is None else has_loaded) == is_wanted,
            counts=False,
            detail=no_choice if has_loaded is None else "",
        )


def among(paths: Collection[str], pattern: str) -> list[str]:
    """Give the paths that a glob matches. A name such as `[id].tsx` also matches itself."""
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
    # Only files are among the paths, so a folder stands for those in it.
    pattern = pattern.removeprefix("./") + ("**" if pattern.endswith("/") else "")
    return sorted({*glob.globfilter(list(paths), pattern, flags=flags), *({pattern} & set(paths))})


def counted(checks: Sequence[Check]) -> list[Check]:
    return [each for each in checks if each.counts]


def failures(checks: Sequence[Check]) -> list[str]:
    return [each.requirement for each in counted(checks) if not each.passed]


def share_passed(checks: Sequence[Check]) -> float:
    return sum(each.credit for each in counted(checks)) / len(counted(checks))


def _check_files(wanted: FilePattern, observed: Observed, *, is_wanted: bool) -> Check:
    requirement = f"{wanted.path} must {'' if is_wanted else 'not '}match: {wanted.pattern}"
    paths = among(observed.paths, wanted.path)
    is_any_readable = False
    for path in paths:
        if (text := observed.text_of(path)) is None:
            continue
        is_any_readable = True
        if _matches(wanted.pattern, text):
            return Check(requirement=requirement, passed=is_wanted)
    if is_any_readable:
        return Check(requirement=requirement, passed=not is_wanted)
    detail = "It is damaged, or holds no text." if paths else "There is no such file."
    return Check(requirement=requirement, passed=False, detail=detail)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _has(phrase: str, text: str) -> bool:
    """A curly quote in the phrase stays one, outside a word, so that a suite can forbid it."""
    phrase, text = _composed(phrase.casefold()), _composed(text.casefold())
    return phrase in text or _APOSTROPHE.sub("'", phrase) in text.translate(_STRAIGHT)


def _matches(pattern: str, text: str) -> bool:
    return js_regex.found(_composed(pattern), _composed(text))
