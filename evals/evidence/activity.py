"""An answer's actions show which of a skill's files it used, and which commands never ran."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from evals.evidence.actions import Action, Status
from evals.evidence.denials import calls_without_a_remote
from evals.evidence.shell import invocations_in, needs_a_shell
from evals.formats.files.text import as_text
from evals.workspace.folders import SKILLS_PATH, WORKSPACE_PATH
from judges.pairs import Activity

# These look at a file without showing all that it holds.
_GLANCE = re.compile("du|echo|file|find|grep|head|ls|rg|stat|tail|test|tree|wc")
_TRACEBACK = "Traceback (most recent call last)"
# A command's exit code is its last program's, so an earlier one's crash is known by what it prints.
_CRASH = re.compile(
    r"(?m)^(Syntax|Indentation)Error: |^Node\.js v\d"
    r"|^[\w-]+\.py: error: |: can't open file '"
    rf"|^(bash: (line \d+: )?)?{SKILLS_PATH}/\S+: (line \d+: syntax error|Permission denied)"
)
_MISSING_IN_A_SHELL = re.compile(r"(?m)^bash: (?:line \d+: )?(\S+): command not found$")
_MISSING_LIBRARY = re.compile(
    r"(?:No module named '|Cannot find (?:module|package) '|cannot load such file -- )(@?\w[\w-]*)"
)


def missing_libraries(output: str) -> set[str]:
    return set(_MISSING_LIBRARY.findall(output))


def missing_programs(errors: str) -> set[str]:
    """Find them in what any shell or script printed, wherever it lies."""
    return set(re.findall(r"(?m)(?:^|: )'?([\w.+-]+)'?: (?:command )?not found$", errors))


def module_names(starting: Iterable[str], changed: Iterable[str]) -> set[str]:
    """Give the names under which a workspace's own files could be imported.

    Deep in a large project, some file has the name of almost any library.
    """
    near_the_top = (part for path in starting for part in path.split("/")[:2])
    parts = {*near_the_top, *(part for path in changed for part in path.split("/"))}
    return {part.partition(".")[0] for part in parts}


def activity_of(
    actions: Sequence[Action],
    skill_files: Mapping[str, bytes],
    instructions: str,
    own_modules: Collection[str],
) -> Activity:
    commands = [each for each in actions if each.kind == "command"]
    # An agent with a shell may look for any program. Only one that its skill names is needed.
    absent = {name for each in commands for name in _MISSING_IN_A_SHELL.findall(each.output)}
    whole_reads = (each for each in actions if each.read_to_the_end and each.status is Status.DONE)
    read = (posixpath.join(WORKSPACE_PATH, each.text) for each in whole_reads)
    libraries = _needed_libraries(commands, skill_files, instructions)
    overall = Activity(
        missing=frozenset(absent & _words_of(instructions)),
        missing_libraries=frozenset(libraries.difference(own_modules)),
        calls_without_a_remote=calls_without_a_remote(commands, instructions),
        files_read=_among(skill_files, read),
    )
    of_commands = (_of_command(each, skill_files, instructions) for each in commands)
    return Activity.combined([overall, *of_commands])


def _needed_libraries(
    commands: Sequence[Action], skill_files: Mapping[str, bytes], instructions: str
) -> set[str]:
    """An agent may try any library and do without. It needed one that its skill names, or that its
    last command still lacked."""
    if not (absent := {name for each in commands for name in missing_libraries(each.output)}):
        return set()
    texts = [instructions, *(as_text(data) or "" for data in skill_files.values())]
    named = _words_of("\n".join(texts).lower())
    return {name for name in absent if name.lower() in named} | missing_libraries(
        commands[-1].output
    )


def _words_of(text: str) -> set[str]:
    return set(re.findall(r"@?[\w+-]+", text))


def _of_command(command: Action, skill_files: Collection[str], instructions: str) -> Activity:
    name = "".join(command.text.split()[:1])
    program = frozenset([name])
    scripts: frozenset[str] = frozenset()
    of_the_last: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()
    for each in invocations_in(command.text):
        of_the_last = _among(skill_files, map(each.resolve, each.executed))
        scripts |= of_the_last
        if not _GLANCE.fullmatch(each.program):
            paths = [*each.words, *re.findall(rf"{SKILLS_PATH}/[\w./-]+", " ".join(each.words))]
            read |= _among(skill_files, map(each.resolve, paths))
    if command.status is Status.NOT_INSTALLED:
        return Activity(missing=program, scripts_tried=scripts)
    if not command.was_started:
        is_named_as_code = re.search(rf"(?m)(^|`|\$ ){re.escape(name)}[ `]", instructions)
        if command.status is Status.REFUSED and needs_a_shell(command.text):
            program = frozenset(["shell"])
        needed = program if scripts or is_named_as_code else frozenset()
        return Activity(refused=program, refused_though_needed=needed, scripts_tried=scripts)
    has_failed = _TRACEBACK in command.output or _MISSING_IN_A_SHELL.search(command.output)
    has_run = of_the_last if _CRASH.search(command.output) else scripts
    return Activity(
        ran_a_command=True,
        files_read=read,
        scripts_tried=scripts,
        scripts_run=has_run if command.exit_code == 0 and not has_failed else frozenset(),
    )


def _among(skill_files: Collection[str], paths: Iterable[str]) -> frozenset[str]:
    inside = (posixpath.normpath(path).removeprefix(f"{SKILLS_PATH}/") for path in paths)
    return frozenset(path for path in inside if path in skill_files)
