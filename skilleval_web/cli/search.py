"""`improve` and `trim`: look for an edit, and write it if that was asked for."""

import json
from dataclasses import asdict
from pathlib import Path

from evals.batches.search.plan import TooFewTasksError, search_work
from evals.plans.options import OptionError
from judges.choosing import Goal
from skilleval_web.cli import uploads
from skilleval_web.cli.config import read_config
from skilleval_web.cli.console import CommandError, say
from skilleval_web.cli.evaluate import check_for_a_server, rules_of
from skilleval_web.cli.flags import InputFlags, LaunchFlags, OutputFlags, SearchFlags, SuiteFlags
from skilleval_web.cli.launch import launch
from skilleval_web.cli.output import HOW_TO_APPLY
from skilleval_web.cli.paths import comparison_of, located
from skilleval_web.cli.skill_file import SkillFile


def search(
    goal: Goal,
    target: Path,
    choices: SearchFlags,
    inputs: SuiteFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    *,
    write: bool,
) -> int:
    if setup.no_history:
        raise OptionError("no_history", "Attempts on the held-out tasks must be counted. Drop it.")
    check_for_a_server(inputs, setup)
    config = read_config(setup)
    options, rules = config.options(choices), rules_of(config, inputs, setup)
    comparison = comparison_of(target, None, InputFlags(**asdict(inputs)))
    file = SkillFile.of(comparison.candidate, located(target, "skills")) if write else None
    try:
        work = search_work(goal, comparison, options, rules)
    except TooFewTasksError as error:
        raise CommandError(error.with_a_command_for(str(target))) from error
    except OptionError as error:
        # This is a fault of the skill's file, which no flag would mend.
        if error.field != "skill":
            raise
        raise CommandError(str(error)) from error

    def act_on(report: str) -> None:
        proposal = json.loads(report)["proposal"]
        if file and proposal:
            file.replace(proposal["files"]["SKILL.md"])
            say(f"Wrote the edit to {file.path}.", "green")
        elif file:
            say(f"Nothing was written to {file.path}.")
        elif proposal:
            say(HOW_TO_APPLY)

    return launch(work, setup, output, lambda: uploads.search(goal, comparison, options), act_on)
