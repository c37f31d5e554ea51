"""Under `pull_request_target`, the pull request gives the skills and the base gives the settings.

The command works in a copy of the base, so whatever it reads from its working folder is the base's.
"""

import os
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any

from evals.formats.config import read_bench_config
from evals.formats.findings import InputError
from evals.formats.repository.checkout import Checkout
from evals.formats.repository.revisions import commit_of, fork_from, parents_of_head
from evals.formats.repository.skills import is_library, repository_of
from evals.formats.repository.sources import BASE_VARIABLE
from evals.plans.options import OptionError
from skilleval_web.action.base import fetched_base
from skilleval_web.action.changes import Changes
from skilleval_web.action.invocation import Invocation, RefusalError, can_be_compared
from skilleval_web.action.suite_programs import programs_of
from skilleval_web.cli.config import BENCH_FILE
from skilleval_web.cli.paths import located

RECORDS = "skilleval-records"
_WRONG_COMMIT = (
    "Under pull_request_target the checkout must be the pull request's head or merge commit. This "
    "one is neither, so the change would go unmeasured. Start from the workflow for forks in "
    "skilleval's docs/ci.md."
)


def take_settings_from_the_base(run: Invocation, pull: dict[str, Any], scratch: Path) -> None:
    workspace = Path.cwd()
    run.variables["PATH"] = os.environ["PATH"] = _search_path_without(workspace)
    run.target = Path(os.path.normpath(workspace / located(run.target, "skills")))
    top = _checkout_of(run.target, pull)
    base = commit_of(top, fetched_base(top, pull))
    fork = fork_from(top, base) or base
    changes = Changes.since(fork, top)
    changes.refuse_what_steers_the_reading()

    run.variables[BASE_VARIABLE] = os.environ[BASE_VARIABLE] = base
    run.folder = _copy(top, base, scratch / "base")
    run.variables["SKILLEVAL_HOME"] = str(_records(top, scratch))
    if "server" not in run.flags:
        _lend_the_toolchain(run.folder, changes)
    at_base = run.folder / run.target.relative_to(top)
    if "tasks" in run.flags:
        tasks = workspace / located(Path(run.flags["tasks"]), "evals")
        run.flags["tasks"] = str(_moved(tasks, top, run.folder))
    elif "changed-since" in run.flags or is_library(at_base) or can_be_compared(run.target):
        # A ref such as HEAD~1 would be the pull request's own.
        run.flags["changed-since"] = base
        run.compare_with(base)
    elif repository_of(run.target).suites != repository_of(at_base).suites:
        raise RefusalError("The pull request's `suites` are not the base's. Set changed-since.")
    _refuse_new_programs(run, top, fork, scratch)


def _search_path_without(workspace: Path) -> str:
    """A `git` or a `docker` from the checkout would be started with the keys."""
    places = map(Path, os.get_exec_path())
    outside = (p for p in places if p.is_absolute() and not p.is_relative_to(workspace))
    return os.pathsep.join(map(str, outside))


def _checkout_of(target: Path, pull: dict[str, Any]) -> Path:
    """Git is not asked for the top, as a pull request can make a folder look like a repository."""
    tops = [each for each in (target, *target.parents) if (each / ".git").exists()]
    for top in tops if "head" in pull else ():
        head = pull["head"]["sha"]
        if commit_of(top, "HEAD") == head or parents_of_head(top)[1:] == [head]:
            return top
    raise RefusalError(_WRONG_COMMIT)


def _copy(top: Path, commit: str, place: Path) -> Path:
    checkout = Checkout(top, commit, place / top.name)
    checkout.add([checkout.copy])
    checkout.lend_history()
    return checkout.copy


def _moved(path: Path, top: Path, copy: Path) -> Path:
    """Give the copy's version of a path in the checkout, if it has one."""
    path = Path(os.path.normpath(path))
    there = copy / path.relative_to(top) if path.is_relative_to(top) else path
    return there if there.exists() else path


def _records(top: Path, scratch: Path) -> Path:
    """Records in the checkout could bring prices of their own, and answers to reuse."""
    asked = Path(os.environ.get("SKILLEVAL_HOME") or top).expanduser().absolute()
    is_in_the_checkout = asked.is_relative_to(top) or asked.resolve().is_relative_to(top)
    return Path(os.environ.get("RUNNER_TEMP", scratch), RECORDS) if is_in_the_checkout else asked


def _lend_the_toolchain(copy: Path, changes: Changes) -> None:
    """An earlier step may have made the toolchain in the checkout, and then the copy lacks it."""
    written = read_bench_config(copy / BENCH_FILE).toolchain
    if not written:
        return
    place, made = (folder / Path(written).expanduser() for folder in (copy, changes.top))
    if place.is_relative_to(copy) and place.resolve().is_relative_to(copy) and place.exists():
        return
    if changes.touch(made):
        raise RefusalError(f"The pull request writes in the toolchain, {written}. Remove that.")
    if made.is_dir() and not os.path.lexists(place):
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(made)


def _refuse_new_programs(run: Invocation, top: Path, fork: str, scratch: Path) -> None:
    tasks = Path(run.flags["tasks"]) if "tasks" in run.flags else None
    if tasks and not tasks.is_relative_to(top):
        return
    is_batch = "changed-since" in run.flags and not tasks

    def known_in(copy: Path) -> set[str]:
        with suppress(InputError, OptionError):
            return set(programs_of(copy / run.target.relative_to(top), None, is_batch=is_batch))
        return set()

    # In this folder, the suites are found just as the command will find them.
    with chdir(run.folder):
        programs = programs_of(run.target, tasks, is_batch=is_batch)
        new = programs.keys() - known_in(run.folder)
        # What the base has changed since the branch left it is not the pull request's doing.
        new = new and new - known_in(_copy(top, fork, scratch / "fork"))
    if new:
        raise RefusalError(
            f"The pull request adds or changes {min(programs[each] for each in new)}. Under "
            "pull_request_target only the base's tests, images and set-ups run. Once you have read "
            "them, push the commit to a branch of this repository, and measure it there."
        )
