"""Hidden tests run on a copy of the final workspace, which no agent has ever been in."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from evals.providers.errors import ProviderError
from evals.runners.agent import limits
from evals.runners.agent.changes import Change, lay_down
from evals.runners.agent.diff import is_by_product
from evals.runners.agent.workspace import Workspace, fill
from evals.runners.answers import Answer
from evals.runners.checking.tampering import installed_modules, may_steer_the_tests
from evals.runners.rules import Rules
from evals.sandbox.folders import SKILLS_PATH, temporary_home
from evals.sandbox.interface import CommandResult
from judges.assertions import HIDDEN_TESTS, Check, among
from judges.tasks import HiddenTests, Task

OUTPUT_CHARACTERS = 8000
_MESSAGE_FILE = "final-message.txt"
# A failure anywhere in a pipe counts, or `pytest | tail` would always pass.
_LAUNCHER = 'exec bash -o pipefail -c -- "$1" < "$0"'
_MISSING_PROGRAM = re.compile(
    r"(?m)(?:: |failed to execute )([\w.+-]+): (?:command )?not found$|: No module named (\w+)$"
    r"|failed to execute (bash):"
)
_MISSING_LIBRARY = re.compile(
    r"(?:No module named '|Cannot find (?:module|package) '|cannot load such file -- )(@?\w[\w-]*)"
)
_IMPORTED = re.compile(
    r"""(?m)(?:^[ \t]*(?:import|from) |\b(?:require[( ]|from |import )["'])(@?\w[\w-]*)"""
)


def run_hidden_tests(
    task: Task,
    answer: Answer,
    starting: Mapping[str, bytes],
    test_files: Mapping[str, bytes],
    rules: Rules,
) -> Check:
    tests = task.verify
    assert tests is not None
    changes = sorted([*answer.changes, *answer.git_changes], key=lambda change: change.path)
    steering = may_steer_the_tests(changes, starting, test_files, lambda: installed_modules(rules))
    kept = {path for pattern in tests.keep for path in among(steering, pattern)}
    undone = [path for path in steering if path not in kept]
    work = [change for change in changes if change.path not in undone]

    def run_on(changes: Sequence[Change]) -> CommandResult:
        return _run(tests, starting, changes, test_files, answer.text, rules)

    result = run_on(work)
    passed = result.exit_code == 0 and not result.limit_met
    if not passed:
        _require_whole_work(work)
        missing = _missing(task, result)
        # The machine is at fault if the tests ask for it, or lack it without the answer's work too.
        needed = _needed(tests, test_files, [*starting, *(change.path for change in changes)])
        if missing and (missing := (missing & needed) or (missing & _missing(task, run_on([])))):
            raise ProviderError(
                f"the hidden tests could not start, as the sandbox has no {min(missing)}. Install "
                "it in the toolchain or the image, or name it in the prompt if the answer is to "
                "write it"
            )
    requirement = f"{HIDDEN_TESTS}: {tests.command.strip()}"
    return Check(requirement=requirement, passed=passed, detail=_detail(result, undone))


def _run(
    tests: HiddenTests,
    starting: Mapping[str, bytes],
    changes: Sequence[Change],
    test_files: Mapping[str, bytes],
    message: str,
    rules: Rules,
) -> CommandResult:
    words = ["bash", "-c", _LAUNCHER, f"{SKILLS_PATH}/{_MESSAGE_FILE}", tests.command]
    try:
        with temporary_home() as home:
            workspace = Workspace(home, starting, {_MESSAGE_FILE: message.encode()})
            lay_down(workspace.root, changes)
            _clear_the_way(workspace.root, list(test_files))
            fill(workspace.root, test_files)
            result = rules.sandbox.run(words, home, tests.seconds)
    except OSError as error:
        raise ProviderError(f"the hidden tests' workspace failed: {error.strerror}") from error
    return result._replace(output=result.output.replace(bytes(home), b""))


def _clear_the_way(root: Path, paths: Sequence[str]) -> None:
    """Whatever stands in the place of a test, or of a folder that leads to one, is removed."""
    for path in map(Path, paths):
        for folder in reversed(path.parents[:-1]):
            if (root / folder).is_symlink() or not (root / folder).is_dir():
                lay_down(root, [Change.of(str(folder), None)])
        lay_down(root, [Change.of(str(path), None)])


def _require_whole_work(changes: Sequence[Change]) -> None:
    for change in changes:
        if (entry := change.entry) and entry.is_too_large and not is_by_product(change.path):
            raise ProviderError(
                f"the hidden tests failed without {change.path}, which has {entry.data.decode()}"
            )


def _missing(task: Task, result: CommandResult) -> set[str]:
    """A library that the task speaks of may be the one that the answer was to write."""
    output = result.output.decode(errors="replace")
    programs = {"".join(groups) for groups in _MISSING_PROGRAM.findall(output)}
    spoken_of = " ".join([task.context, *(turn.content for turn in task.turns)])
    libraries = set(_MISSING_LIBRARY.findall(output)) - set(re.findall(r"[\w-]+", spoken_of))
    return {name for name in programs | libraries if f"{name}.py" not in spoken_of}


def _needed(tests: HiddenTests, test_files: Mapping[str, bytes], own: Sequence[str]) -> set[str]:
    """Give what the tests start or import, apart from the workspace's own modules."""
    sources = (data.decode(errors="replace") for data in test_files.values())
    imported = {name for source in sources for name in _IMPORTED.findall(source)}
    in_the_workspace = {part.partition(".")[0] for path in own for part in path.split("/")}
    return {*re.findall(r"[\w+-]+", tests.command), *imported} - in_the_workspace


def _detail(result: CommandResult, undone: Sequence[str]) -> str:
    stopped = f"Stopped at the limit of {result.limit_met}."
    lines = [stopped if result.limit_met else f"Exit code {result.exit_code}"]
    if undone:
        lines.append(
            "Changes to these were undone first, as they could steer the tests (`keep` allows "
            f"them): {limits.shortened(', '.join(undone), 500)}"
        )
    lines.append(limits.shortened(result.output.decode(errors="replace"), OUTPUT_CHARACTERS))
    return "\n".join(lines).strip()
