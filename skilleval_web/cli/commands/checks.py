"""Commands that check a description, a judge, the setup or files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from skilleval_web.cli.flags import (
    ClientFlags,
    HostsFlag,
    JudgeFlags,
    LaunchFlags,
    ModelFlags,
    OutputFlags,
    SamplingFlags,
    SandboxFlag,
    SkillPath,
    WholeFlag,
    Word,
    flag,
    with_flag_groups,
)

commands = Typer()
judges = Typer(help="Check a judge.", no_args_is_help=True)
commands.add_typer(judges, name="judge")


@commands.command()
@with_flag_groups
def triggers(
    skill: SkillPath,
    answering: ModelFlags,
    client: ClientFlags,
    sampling: SamplingFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    queries: Annotated[
        Path | None, Option(metavar="FILE", help="The trigger set. Default: the skill's own.")
    ] = None,
    among: Annotated[Path | None, Option(metavar="DIR", help="The rival skills.")] = None,
) -> None:
    """See whether a model loads the skill when it should. Each query is put three times."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.measuring.checks import check_triggers

    options = read_config(setup).options(answering, client, sampling)
    raise Exit(check_triggers(skill, queries, among, options, setup, output))


@judges.command("check")
@with_flag_groups
def check_a_judge(
    judging: JudgeFlags,
    sampling: SamplingFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="A calibration file. Default: the bundled one."),
    ] = None,
    reviews: Annotated[bool, Option("--reviews", help="Use the team's blind reviews.")] = False,
) -> None:
    """Put labelled pairs to a judge ten times. Exit 1 if 10% of its replies are unusable."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.measuring.checks import check_judge

    options = read_config(setup).options(judging, sampling)
    raise Exit(check_judge(file, reviews, options, setup, output))


@dataclass(frozen=True)
class RunnerFlags:
    runner: Annotated[Word, flag("Run", "WHICH", "claude-code or codex, if it must work.")] = None


@commands.command()
@with_flag_groups
def doctor(
    answering: ModelFlags,
    judging: JudgeFlags,
    client: RunnerFlags,
    sandbox: SandboxFlag = None,
    no_calls: Annotated[bool, flag("Run", None, "Call no model.", "--no-calls")] = False,
) -> None:
    """Check what a first run needs, with one tiny call to each model. Exit 1 on a problem."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.doctor.examination import examine

    config = read_config()
    options = config.options(answering, judging, client)
    raise Exit(examine(options, config.rules(sandboxed=True, sandbox=sandbox), calls=not no_calls))


@commands.command()
def validate(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Skills and suites.")],
    json: Annotated[bool, Option("--json", help="Print a list, one entry for each path.")] = False,
    solutions: Annotated[
        bool,
        Option("--solutions", help="Also run each task's tests, with its solution and without."),
    ] = False,
    allow_host: HostsFlag = None,
    sandbox: SandboxFlag = None,
    whole: WholeFlag = False,
) -> None:
    """Check skills and suites. Calls no model."""
    from skilleval_web.cli.authoring.validate import show_validation

    hosts = allow_host or ()
    raise Exit(
        show_validation(paths, sandbox, hosts, as_json=json, solutions=solutions, whole=whole)
    )
