"""An answer's actions show what it needed that a user's own machine would have given it.

An agent may try anything and do without. It needed what its skill names, or what its last command
still lacked.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import filterfalse

from evals.evidence.actions import Action, Status
from evals.evidence.programs import Invocation
from evals.evidence.shell import Statement, invocations_in, needs_a_shell, statements_in
from evals.workspace.folders import SKILLS_PATH

_Parsed = Sequence[tuple[Action, Sequence[Statement]]]

A_BACKGROUND_PROCESS = "a background process"
# Among git's own files, the remote is in no diff.
MAKING_A_REMOTE = """\
setup:
  - git clone --quiet --bare . .git/origin.git
  - git remote add origin "$PWD/.git/origin.git" && git fetch --quiet origin
  - for b in $(git branch --format='%(refname:short)'); do git branch -qu "origin/$b" "$b"; done
"""
_CALL_OF_A_SKILL = re.compile(
    r'(?i)^\w*skill \{.*?"(?:skill|skill_name|name|command)": ?"/?(?:[\w-]+:)?([\w-]{1,100})"'
)
_FILE_OF_A_SKILL = re.compile(rf"(?<![\w.-]){SKILLS_PATH}/([\w-]{{1,100}})/SKILL\.md")
_NO_SUCH_FILE = re.compile(r"No such file or directory|ENOENT")
# Where there is a remote, git's advice on a branch with no upstream names it.
_NO_REMOTE = re.compile(
    r"fatal: '(origin|upstream)' does not appear to be a git repository"
    r"|fatal: No configured push destination|--set-upstream-to=<remote>/"
)
_NEEDS_A_REMOTE = ("fetch", "pull", "push")
_IN_TMP = re.compile(r"(?<![\w./])/tmp/[\w./-]{0,80}\w")
_REMOVERS = ("rm", "rmdir", "unlink")
_FROM_A_REMOVER = re.compile(f"({'|'.join(_REMOVERS)}): ")
_STARTS_A_SERVER = re.compile(rf"{SKILLS_PATH}/.*(daemon|launch|(?<!ob)(?<!pre)serve|start)[^/]*$")
_NO_SERVER = re.compile(r"(?i)connection.refused|ECONNREFUSED|failed to connect")


def missing_skills(
    actions: Sequence[Action], instructions: str, own_skills: Collection[str]
) -> frozenset[str]:
    """Give the other skills that its skill names, and that it could not load."""
    wanted: set[str] = set()
    for each in actions:
        if each.kind == "read" and each.status is not Status.DONE:
            wanted.update(_CALL_OF_A_SKILL.findall(each.text), _FILE_OF_A_SKILL.findall(each.text))
        elif each.kind == "command" and _NO_SUCH_FILE.search(each.output):
            wanted.update(_FILE_OF_A_SKILL.findall(each.output))
    return frozenset(
        wanted.intersection(re.findall(r"[\w-]+", instructions)).difference(own_skills)
    )


def calls_without_a_remote(commands: Sequence[Action], instructions: str) -> frozenset[str]:
    """A workspace's repository has no remote, unless its set-up makes one."""
    failed = (
        (" ".join(words), command is commands[-1] or f"git {words[1]}" in instructions)
        for command in commands
        if _NO_REMOTE.search(command.output)
        for words in map(Invocation.without_git_options, invocations_in(command.text))
        if words[0] == "git" and words[1:] and words[1] in _NEEDS_A_REMOTE
    )
    return frozenset(call for call, was_needed in failed if was_needed)


def lost_between_commands(actions: Sequence[Action], instructions: str) -> frozenset[str]:
    """This is for a workspace that empties /tmp and ends every process after each command."""
    commands = [each for each in actions if each.kind == "command" and each.was_started]
    parsed = [(each, statements_in(each.text)) for each in commands]
    return frozenset([*_lost_files(parsed, instructions), *_lost_processes(parsed)])


def _lost_files(commands: _Parsed, instructions: str) -> Iterator[str]:
    left: set[str] = set()
    for number, (each, statements) in enumerate(commands, 1):
        errors = filter(_NO_SUCH_FILE.search, each.output.splitlines())
        # To clean up, it has no need of a file.
        absent = set(_IN_TMP.findall("\n".join(filterfalse(_FROM_A_REMOVER.match, errors))))
        if number == len(commands) or "/tmp" in instructions:
            yield from left & absent
        programs = sum(len(statement.invocations) for statement in statements)
        if each.exit_code and programs == 1 and not needs_a_shell(each.text):
            continue
        left.update(set(_IN_TMP.findall(each.output)) - absent)
        for statement in (one for one in statements if not one.only_reads):
            removes = any(call.program in _REMOVERS for call in statement.invocations)
            named = set(_IN_TMP.findall(statement.text))
            left = left - named if removes else left | named


def _lost_processes(commands: _Parsed) -> Iterator[str]:
    by_its_skill = by_itself = False
    for number, (each, statements) in enumerate(commands, 1):
        starts_its_own = any(statement.joint == "&" for statement in statements)
        starts_the_skills = any(
            _STARTS_A_SERVER.match(call.resolve(word))
            for statement in statements
            for call in statement.invocations
            for word in call.executed
        )
        is_needed = by_its_skill or (by_itself and number == len(commands))
        # The refusal may be in a log that it reads, or from a server that it has just started.
        is_no_loss = starts_its_own or all(statement.only_reads for statement in statements)
        if is_needed and not (is_no_loss or each.reached_a_mock) and _NO_SERVER.search(each.output):
            yield A_BACKGROUND_PROCESS
        by_itself |= starts_its_own
        by_its_skill |= starts_the_skills
