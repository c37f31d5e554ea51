"""`run` and `compare`: one comparison, or a batch of them."""

from dataclasses import replace
from pathlib import Path

from evals.batches.changes import change_since
from evals.batches.plan import CHANGES_BRANCH, library_work
from evals.batches.unseen_changes import UnseenChanges, note_unseen, unseen_changes
from evals.formats.findings import input_error
from evals.formats.repository.other_kinds import is_an_instruction_file
from evals.formats.repository.skills import (
    RepositorySkill,
    holds_only_tasks,
    is_library,
    read_library,
    repository_of,
)
from evals.formats.validate import skill_folder
from evals.kinds.comparison.planning.request import Comparison, comparison_work
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from skilleval_web.cli.config import FolderConfig, read_config
from skilleval_web.cli.flags import InputFlags, LaunchFlags, OutputFlags, RunFlags, SuiteFlags
from skilleval_web.cli.output import console
from skilleval_web.cli.paths import comparison_of, located
from skilleval_web.cli.running import uploads
from skilleval_web.cli.running.launch import launch

FAST_MODEL = "claude-haiku-4-5"


def evaluate(
    target: Path,
    choices: RunFlags,
    inputs: InputFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    *,
    baseline: Path | None = None,
    changed_since: str | None = None,
) -> int:
    check_for_a_server(inputs, setup)
    config = read_config(setup)
    options = config.options_for_each_model(choices, model=FAST_MODEL if inputs.fast else None)
    rules = rules_of(config, inputs, setup)
    is_about_one = baseline or inputs.tasks or inputs.skill
    if changed_since and is_about_one:
        raise OptionError(
            "changed_since", "It finds the baseline and the suite itself; name neither."
        )
    if changed_since and holds_only_tasks(target):
        raise OptionError("changed_since", "It finds no change in Harbor's tasks. Leave it out.")
    if changed_since or (not (is_about_one or inputs.whole) and is_library(target)):
        path = located(target, "skills")
        return _evaluate_library(
            path, changed_since, options, rules, setup, output, whole=inputs.whole
        )
    comparison = comparison_of(target, baseline, inputs)
    work = comparison_work(comparison, options, rules)
    if len(options) == 1:
        return launch(work, setup, output, lambda: uploads.comparison(comparison, options[0]))
    return launch(work, setup, output, lambda: uploads.library([_alone(comparison)], None, options))


def check_for_a_server(inputs: SuiteFlags, setup: LaunchFlags) -> None:
    if inputs.no_sandbox and setup.server:
        raise OptionError("no_sandbox", "A server never runs commands without its sandbox.")
    if inputs.allow and setup.server:
        raise OptionError("allow", "On a server, an administrator allows programs, under Rules.")
    if inputs.allow_host and setup.server:
        raise OptionError("allow_host", "On a server, an administrator allows hosts, under Rules.")


def rules_of(config: FolderConfig, inputs: SuiteFlags, setup: LaunchFlags) -> Rules:
    return config.rules(
        setup,
        sandboxed=not inputs.no_sandbox,
        also_allowed=inputs.allow or (),
        hosts=inputs.allow_host or (),
        sandbox=inputs.sandbox,
    )


def _evaluate_library(
    path: Path,
    ref: str | None,
    options: list[Options],
    rules: Rules,
    setup: LaunchFlags,
    output: OutputFlags,
    *,
    whole: bool,
) -> int:
    is_one_file = is_an_instruction_file(path)
    if (
        folder := path.parent if is_one_file else skill_folder(path)
    ) is None or not folder.is_dir():
        raise input_error(
            str(path), "this is no folder of a git repository", "Give the skills' folder"
        )
    repository = repository_of(folder)
    before = None
    unseen: UnseenChanges = {}
    if ref:
        members, before, has_a_known_fork = change_since(
            ref, repository, path if is_one_file else folder, whole=whole
        )
        if not has_a_known_fork:
            console.warn(
                f"The clone does not show where this branch left {ref}, so what others changed "
                "there since counts as undone here. Fetch all history."
            )
        unseen = {} if is_one_file else unseen_changes(repository, folder, members, ref)
        setup = replace(setup, branch=setup.branch or CHANGES_BRANCH)
    else:
        members = read_library(repository, folder)
    if not (members or before or unseen):
        raise input_error(str(path), "there is no SKILL.md here", "Give the skills' folder")
    work = library_work(members, options, rules, before)
    note_unseen(work, unseen)
    return launch(work, setup, output, lambda: uploads.library(members, before, options, unseen))


def _alone(comparison: Comparison) -> RepositorySkill:
    if comparison.baseline or comparison.chained:
        raise OptionError("model", "On a server, several models take one skill against none.")
    return RepositorySkill("skill", comparison.candidate, comparison.suite, comparison.queries)
