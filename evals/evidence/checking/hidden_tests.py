"""Hidden tests run in the workspace that the answer left, once its agent is gone for good."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from os import fsencode

from evals.evidence import limits
from evals.evidence.activity import missing_libraries, module_names
from evals.evidence.checking import guards
from evals.evidence.checking.tampering import Tampering, imported_by
from evals.providers.errors import ProviderError
from evals.workspace.folders import SKILLS_PATH, fill
from evals.workspace.host_folder import HostFolder
from evals.workspace.opening import open_workspace
from evals.workspace.processes import CommandResult
from judges.assertions import Check
from judges.tasks import HiddenTests, Task

OUTPUT_CHARACTERS = 8000
# $0 is a read-only folder with the guards and the final message. The functions keep the guard in
# place when a command sets PYTHONPATH itself. With pipefail, `pytest | tail` does not always pass.
_LAUNCHER = """
export SKILLEVAL_WORKSPACE="$PWD" SKILLEVAL_GUARDS="$0" PYTHONPATH="$0${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="--require \\"$0/preload.cjs\\" $NODE_OPTIONS"
python() { PYTHONPATH="$SKILLEVAL_GUARDS:$PYTHONPATH" command python "$@"; }
python3() { PYTHONPATH="$SKILLEVAL_GUARDS:$PYTHONPATH" command python3 "$@"; }
export -f python python3
exec bash -o pipefail -c -- "$1" < "$0/message"
"""
_IN_A_PACKAGE = re.compile(r"No module named '(\w+)\.")
_MISSING_PROGRAM = re.compile(r"(?m): ([\w.+-]+): (?:command )?not found$|: No module named (\w+)$")


def run_hidden_tests(
    task: Task, message: str, workspace: HostFolder, test_files: Mapping[str, bytes]
) -> Check:
    """Raise ProviderError where the tests could not start, which is no pass and no failure."""
    tests = task.verify
    assert tests is not None
    with workspace.for_tests():
        tampering = Tampering(workspace, tests, test_files)
        newly_imported = tampering.new_imports() - imported_by(test_files.values())
        undone = tampering.undo()
        result = _run(tests, test_files, message, workspace, tampering.own_files)
    passed = result.exit_code == 0 and not result.limit_met
    check = Check.of_hidden_tests(tests.command, passed=passed, detail=_detail(result, undone))
    if passed:
        return check
    own = module_names(workspace.start, tampering.own_files)
    # A module that the project's own package lacks is the answer's to write.
    unwritten = module_names(workspace.start, ()) & set(_IN_A_PACKAGE.findall(result.text))
    if missing := _missing(task, result) - unwritten:
        # The machine is at fault if the tests ask for it, or lack it without the answer's work too.
        lacking = missing & _needed(tests, test_files, own)
        if not lacking:
            with open_workspace(workspace.spec) as fresh, fresh.for_tests() as untouched:
                assert isinstance(untouched, HostFolder)
                lacking = missing & _missing(task, _run(tests, test_files, message, untouched, []))
        if lacking:
            raise ProviderError(
                f"the hidden tests could not start, as the sandbox has no {min(lacking)}. Install "
                "it in the toolchain or the image, or name it in the prompt if the answer is to "
                "write it"
            )
    # The task may speak of a library, and the answer still only have chosen to use it.
    chosen = missing_libraries(result.text) & newly_imported
    denied = {
        "lacking": frozenset((missing | chosen) - own),
        "refused_hosts": workspace.refused_hosts,
    }
    return check.model_copy(update=denied)


def _run(
    tests: HiddenTests,
    test_files: Mapping[str, bytes],
    message: str,
    workspace: HostFolder,
    changed: Sequence[str],
) -> CommandResult:
    programs = ("sitecustomize.py", "preload.cjs")
    read_only = {name: files(guards).joinpath(name).read_bytes() for name in programs} | {
        "message": message.encode(),
        "tests": b"\0".join(map(fsencode, test_files)),
        "changed": b"\0".join(map(fsencode, changed)),
    }
    fill(workspace.skills, read_only)
    workspace.put(test_files)
    return workspace.run(["bash", "-c", _LAUNCHER, SKILLS_PATH, tests.command], tests.seconds)


def _missing(task: Task, result: CommandResult) -> set[str]:
    """A library that the task speaks of may be the one that the answer was to write."""
    if result.is_missing:
        return {"bash"}
    programs = {"".join(groups) for groups in _MISSING_PROGRAM.findall(result.text)}
    spoken_of = " ".join([task.context, *(turn.content for turn in task.turns)])
    libraries = missing_libraries(result.text) - set(re.findall(r"[\w-]+", spoken_of))
    return {name for name in programs | libraries if f"{name}.py" not in spoken_of}


def _needed(tests: HiddenTests, test_files: Mapping[str, bytes], own: set[str]) -> set[str]:
    """Give what the tests start or import, apart from the workspace's own modules."""
    started = re.findall(r"[\w+-]+", tests.command)
    return {*started, *imported_by(test_files.values())} - own


def _detail(result: CommandResult, undone: Sequence[str]) -> str:
    stopped = f"Stopped at the limit of {result.limit_met}."
    lines = [stopped if result.limit_met else f"Exit code {result.exit_code}"]
    if undone:
        lines.append(
            "Changes to these were undone first, as they could steer the tests (`keep` allows "
            f"them): {limits.shortened(', '.join(undone), 500)}"
        )
    lines.append(limits.shortened(result.text, OUTPUT_CHARACTERS))
    return "\n".join(lines).strip()
