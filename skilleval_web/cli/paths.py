"""This module finds the skills and the suite that a command's arguments mean."""

from dataclasses import replace
from pathlib import Path

from evals.formats.files.bundle import Bundle
from evals.formats.findings import input_error
from evals.formats.repository.other_kinds import instruction_bundle, is_an_instruction_file
from evals.formats.repository.skills import real_path, repository_of
from evals.formats.repository.unread_suites import unread_suites
from evals.formats.skills.skill import as_a_whole, read_skill
from evals.formats.suites.harbor.places import are_tasks
from evals.formats.suites.suite import Suite
from evals.formats.validate import is_skill, skill_folder
from evals.kinds.comparison.planning.request import Comparison, read_comparison
from evals.plans.options import OptionError
from skilleval_web.cli.flags import InputFlags
from skilleval_web.cli.output.console import warn_of_findings


def located(name: Path, *homes: str) -> Path:
    """Give the path if it exists, and otherwise the one folder of that name under `homes`."""
    if name.exists() or name.is_absolute():
        return real_path(name)
    for home in map(Path, homes):
        if (home / name).exists():
            return real_path(home / name)
        found = sorted(p for p in home.rglob("*") if p.name == str(name) and p.is_dir())
        if len(found) > 1:
            problem = f"it could be any of {', '.join(map(str, found[:5]))}"
            raise input_error(str(name), problem, "Give the whole path")
        if found:
            return real_path(found[0])
    return name


def comparison_of(target: Path, baseline: Path | None, inputs: InputFlags) -> Comparison:
    """Read the comparison that the arguments name.

    With --skill, the target is either the first of the chain or the task to run it on.
    """
    more = [located(each, "skills") for each in inputs.skill or ()]
    tasks = inputs.tasks
    homes = ("evals", "skills") if more and not tasks else ("skills",)
    target = located(target, *homes)
    bundle = bundle_at(target, whole=inputs.whole)
    if more and not baseline and not is_skill(target, bundle):
        if tasks:
            raise OptionError("tasks", f"{target} is a suite already; drop one of the two.")
        tasks = target
        target = more.pop(0)
        bundle = Bundle.from_path(target)
    baseline = baseline and located(baseline, "skills")
    suite = Bundle.from_path(located(tasks, "evals")) if tasks else suite_of(target, bundle)
    if suite is None and baseline and is_an_instruction_file(baseline):
        suite = suite_of(baseline, Bundle.from_path(baseline))
    comparison = read_comparison(
        bundle,
        suite=suite,
        baseline=bundle_at(baseline, whole=inputs.whole) if baseline else None,
        chained=[Bundle.from_path(path) for path in more],
    )
    # Two versions lie in two folders, and neither need be the one that they are meant for.
    if is_an_instruction_file(target) and not baseline:
        in_place = read_skill(instruction_bundle(target, comparison.suite))
        return replace(comparison, candidate=in_place)
    return comparison


def bundle_at(path: Path, *, whole: bool) -> Bundle:
    if whole and is_an_instruction_file(path):
        raise OptionError("whole", f"{path} is an instruction file, and no folder. Drop it.")
    return as_a_whole(Bundle.from_path(path)) if whole else Bundle.from_path(path)


def suite_of(path: Path, bundle: Bundle) -> Suite | None:
    folder = None if are_tasks(bundle.files) else skill_folder(path)
    folder = path if is_an_instruction_file(path) else folder
    if folder is None:
        return None
    suite = (repository := repository_of(folder)).suite_of(read_skill(bundle), folder, bundle)
    if folder.is_dir():
        warn_of_findings(unread_suites(repository, folder, suite))
    return suite
