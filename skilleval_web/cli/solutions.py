"""What `skilleval validate --solutions` adds: a suite's tests are tried, and no model is called."""

from collections.abc import Sequence
from textwrap import indent

from evals.formats.validate import Validation
from evals.numbers import counted
from evals.plans.results import GATE_FAILED, PASSED
from evals.runners.checking.solutions import Trial, try_solutions
from judges.values import printable
from skilleval_web.cli.config import read_config
from skilleval_web.cli.console import CommandError, say
from skilleval_web.cli.flags import SandboxName


def check_solutions(
    results: Sequence[Validation],
    entries: Sequence[dict[str, object]],
    sandbox: SandboxName | None,
    *,
    as_json: bool,
) -> int:
    """Add the trials to each suite's entry, and give the exit code."""
    rules = read_config().rules(sandboxed=True, sandbox=sandbox).with_a_sandbox_that_works()
    every_trial: list[Trial] = []
    for result, entry in zip(results, entries, strict=True):
        if not (result.ok and (suite := result.suite)):
            continue
        solved = [task for task in suite.tasks if task.solution]
        if unsolved := len(suite.tasks) - len(solved):
            say(f"{result.path}: no solution to try for {counted(unsolved, 'task')}.")
        trials = []
        for trial in try_solutions(solved, suite.files, result.own_skills, rules.as_stored, say):
            trials.append(trial)
            if not as_json:
                print(printable(_text_of(trial)), flush=True)
        entry["solutions"] = [_entry_of(trial) for trial in trials]
        every_trial += trials
    if not every_trial and all(result.ok for result in results):
        raise CommandError("No task has a solution, so nothing was tried. Give one a `solution`.")
    return GATE_FAILED if any(trial.problem for trial in every_trial) else PASSED


def _text_of(trial: Trial) -> str:
    if not trial.problem:
        return f"✓ {trial.task_id}: its tests pass with its solution, and fail without"
    return f"✗ {trial.task_id}: {trial.problem}\n{indent(trial.output, '    ')}".rstrip()


def _entry_of(trial: Trial) -> dict[str, object]:
    return {
        "taskId": trial.task_id,
        "ok": not trial.problem,
        "problem": trial.problem,
        "output": trial.output,
    }
