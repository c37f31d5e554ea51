"""Reads Vally's graders as checks."""

import shlex
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator

from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal
from evals.formats.suites.other_tools.dialects import compiles
from evals.formats.suites.other_tools.tool_names import SHELL, add_tool_use, tools_matching
from evals.formats.suites.other_tools.translation import Reading, Translated
from evals.formats.suites.tasks.schema import Phrases
from evals.formats.syntax.fields import Count, Entry, Sentences, Words

# These say how its judge scores, which our own options decide.
_JUDGES_SETTINGS = (
    *("model", "models", "reasoning_effort", "scoring", "threshold", "overall_threshold"),
    *("aggregation", "output_delivery", "evidence"),
)
_LIMITS = {"tool-call-count": "max_tool_calls", "turn-count": "max_turns"}


class _Grader(Entry):
    type: Words
    config: dict[str, Any] = {}


class _Search(Entry):
    substring: str = ""
    value: str = ""
    pattern: str = ""
    path: str = ""
    case_sensitive: bool = False
    negate: bool | None = None


class _Names(Entry):
    required: Sentences = []
    disallowed: Sentences = []


class _Call(Entry):
    name: Words
    command: str = ""
    path: str = ""


_Calls = list[
    Annotated[_Call, BeforeValidator(lambda raw: {"name": raw} if isinstance(raw, str) else raw)]
]


class _ToolCalls(Entry):
    required: _Calls = []
    disallowed: _Calls = []


class _Command(Entry):
    command: Words
    args: list[str] = []
    sub_path: str = "."
    expected_exit_code: int = 0
    stdout_contains: Phrases = []
    env: dict[str, str] = {}


class _Criterion(Entry):
    name: Words
    description: str = ""


class _Judging(Entry):
    prompt: str = ""
    criteria: list[_Criterion] = []


class _Limit(Entry):
    max: Count


def add_graders(reading: Reading, task: Translated) -> None:
    graders = [
        (checks, grader)
        for checks in task.checks.each("graders")
        if (grader := checks.read(_Grader, "a grader", "name"))
    ]
    has_output_checks = any(grader.type.startswith("output-") for _, grader in graders)
    # One that wants a file's absence comes last, as it depends on whether the file must exist.
    for checks, grader in sorted(graders, key=lambda each: "-not-" in each[1].type):
        kind, config = grader.type, checks.under("config")
        subject, _, verb = kind.replace("-not-", "-").partition("-")
        is_a_search = subject in ("output", "transcript", "file") and verb in _VERBS
        if checks.under("turn").written is not None or checks.under("scope").written:
            checks.decline(f"a {quoted(kind)} grader of one turn or agent")
        elif subject == "transcript" and has_output_checks:
            checks.decline(f"a {quoted(kind)} grader beside one of the output")
        elif is_a_search:
            _add_search(config, kind, subject, verb)
        elif kind == "skill-invocation":
            _add_invocation(reading, config)
        elif kind == "tool-calls":
            _add_calls(task, config)
        elif kind in _LIMITS and not config.under("tools").written:
            if limit := config.read(_Limit, quoted(kind)):
                checks.at_most(limit.max, _LIMITS[kind])
        elif kind in _ADDERS:
            _ADDERS[kind](config)
        else:
            checks.decline(f"the {quoted(kind)} grader")


def _add_search(checks: Checks, kind: str, subject: str, verb: str) -> None:
    if (config := checks.read(_Search, quoted(kind))) is None:
        return
    wanted = not ("-not-" in kind if config.negate is None else config.negate)
    phrase, glob = config.substring or config.value, config.path if subject == "file" else None
    sought = {"exists": glob, "contains": phrase, "matches": config.pattern}[verb]
    if not sought or glob == "":
        checks.error(f"a {quoted(kind)} grader is incomplete", "Give it what Vally requires")
    elif verb == "exists":
        checks.file(sought, wanted=wanted)
    elif glob and not wanted and not _must_exist(checks, glob):
        checks.decline(f"a {quoted(kind)} grader, which passes where there is no such file")
    elif verb == "contains" and not (glob or config.case_sensitive):
        checks.phrase(phrase, wanted=wanted)
    elif compiles(checks, pattern := literal(phrase) if verb == "contains" else sought):
        checks.pattern(pattern, wanted=wanted, glob=glob)
    if subject == "transcript":
        checks.assertions["all_messages"] = True


def _must_exist(checks: Checks, glob: str) -> bool:
    searched = (each["path"] for each in checks.assertions.get("file_contains", ()))
    return glob in (*checks.assertions.get("file_exists", ()), *searched)


def _add_invocation(reading: Reading, checks: Checks) -> None:
    if (config := checks.read(_Names, "`skill-invocation`")) is None:
        return
    for wanted, names in ((True, config.required), (False, config.disallowed)):
        for name in names:
            if reading.is_the_skill(name) and (reading.skill_names or len(names) == 1):
                checks.loads_skill(wanted=wanted)
            elif wanted:
                checks.cannot_honour(f"the check on loading the skill {quoted(name)}")


def _add_calls(task: Translated, checks: Checks) -> None:
    if (config := checks.read(_ToolCalls, "`tool-calls`")) is None:
        return
    for key, calls in (("required", config.required), ("disallowed", config.disallowed)):
        for index, call in enumerate(calls):
            here, wanted = checks.under(key, index), key == "required"
            has_other_terms = isinstance(here.written, dict) and here.written.keys() - dict(call)
            if has_other_terms or not compiles(here, call.name):
                here.decline(f"a check on the order, count or arguments of {quoted(call.name)}")
                continue
            tools = tools_matching(call.name, task) or [call.name]
            tools = [SHELL] if call.command and SHELL in tools else tools
            # Any one of several tools meets a requirement, and each offends a ban.
            for tool in tools[:1] if wanted else tools:
                add_tool_use(task, here, tool, wanted=wanted, argument=call.command or call.path)


def _add_command(checks: Checks) -> None:
    if (config := checks.read(_Command, "a command", "timeout")) is None:
        return
    # Without arguments it is a shell's line, and with them a program's name.
    run = shlex.join([config.command, *config.args]) if config.args else config.command
    lines = [
        *[f"cd {shlex.quote(config.sub_path)} || exit"] * (config.sub_path != "."),
        *(f"export {shlex.quote(f'{name}={value}')}" for name, value in config.env.items()),
    ]
    if config.stdout_contains or config.expected_exit_code:
        lines.append(f"output=$({run}\n); test $? = {config.expected_exit_code} || exit 1")
        lines += (
            f"[[ $output == *{shlex.quote(each)}* ]] || exit 1" for each in config.stdout_contains
        )
    else:
        lines.append(run)
    checks.test("\n".join(lines))


def _add_judging(checks: Checks) -> None:
    if (config := checks.read(_Judging, "a judge", *_JUDGES_SETTINGS)) is None:
        return
    for sentence in filter(
        None, [config.prompt, *(c.description or c.name for c in config.criteria)]
    ):
        checks.expect(sentence)
    for each in checks.each("criteria"):
        each.pass_over("weight", "pass_threshold", "required", "scoring")


_VERBS = ("contains", "matches", "exists")
_ADDERS: dict[str, Callable[[Checks], None]] = {
    "completed": lambda checks: checks.at_least(1),
    "exit-success": lambda checks: checks.at_least(1),
    "run-command": _add_command,
    "prompt": _add_judging,
    "panel": _add_judging,
}
