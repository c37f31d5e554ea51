"""What `skilleval validate --solutions` adds: a suite's tests are tried, and no model is called."""

from collections.abc import Sequence
from textwrap import indent

from evals.formats.validate import Validation
from evals.numbers import counted
from evals.plans.results import GATE_FAILED, PASSED
from evals.runners.solutions import SolutionResult, try_solutions
from evals.runners.staging import Staging
from judges.values import printable
from skilleval_web.cli.config import read_config
from skilleval_web.cli.flags import SandboxName
from skilleval_web.cli.output.console import CommandError, say


def check_solutions(
    results: Sequence[Validation],
    entries: Sequence[dict[str, object]],
    sandbox: SandboxName | None,
    hosts: Sequence[str],
    *,
    as_json: bool,
) -> int:
    """Add the trials to each suite's entry, and give the exit code."""
    rules = read_config().rules(sandboxed=True, hosts=hosts, sandbox=sandbox)
    working = rules.working_sandbox()
    every_trial: list[SolutionResult] = []
    for result, entry in zip(results, entries, strict=True):
        if not (result.ok and (suite := result.suite)):
            continue
        solved = [task for task in suite.tasks if task.solution]
        if unsolved := len(suite.tasks) - len(solved):
            say(f"{result.path}: no solution to try for {counted(unsolved, 'task')}.")
        trials = []
        staging = Staging.of(suite, [result.skill] if result.skill else [], rules.allowed_hosts)
        for trial in try_solutions(solved, suite.files, result.own_skills, working, staging, say):
            trials.append(trial)
            if not as_json:
                print(printable(_text_of(trial)), flush=True)
        entry["solutions"] = [_entry_of(trial) for trial in trials]
        every_trial += trials
    if not every_trial and all(result.ok for result in results):
        raise CommandError("No task has a solution, so nothing was tried. Give one a `solution`.")
    return GATE_FAILED if any(trial.problem for trial in every_trial) else PASSED


def _text_of(trial: SolutionResult) -> str:
    if not trial.problem:
        return f"✓ {trial.task_id}: its tests pass with its solution, and fail without"
    return f"✗ {trial.task_id}: {trial.problem}\n{indent(trial.output, '    ')}".rstrip()


def _entry_of(trial: SolutionResult) -> dict[str, object]:
    return {
        "taskId": trial.task_id,
        "ok": not trial.problem,
        "problem": trial.problem,
        "output": trial.output,
    }
