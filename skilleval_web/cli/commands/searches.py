"""Commands that look for an edit of a skill."""

from typing import Annotated

from typer import Exit, Option, Typer

from judges.choosing import Goal
from skilleval_web.cli.django_setup import start_django
from skilleval_web.cli.flags import (
    LaunchFlags,
    OutputFlags,
    SearchFlags,
    SkillPath,
    SuiteFlags,
    with_flag_groups,
)

commands = Typer()

_PURPOSES = {
    Goal.IMPROVE: "Have a model edit a skill, and prove the edit on tasks that it has not seen.",
    Goal.TRIM: "Leave out the sections of a skill that do not earn their tokens, with proof.",
}


def _add_command(goal: Goal) -> None:
    @commands.command(goal.value, help=_PURPOSES[goal])
    @with_flag_groups
    def command(
        skill: SkillPath,
        choices: SearchFlags,
        inputs: SuiteFlags,
        setup: LaunchFlags,
        output: OutputFlags,
        write: Annotated[bool, Option("--write", help="Put a proven edit into the file.")] = False,
    ) -> None:
        start_django(on_disk=True)
        from skilleval_web.cli.measuring.search import search

        raise Exit(search(goal, skill, choices, inputs, setup, output, write=write))


for each in Goal:
    _add_command(each)
