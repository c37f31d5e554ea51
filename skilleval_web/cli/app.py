"""The commands and their exit codes."""

import io
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from evals.formats.findings import InputError
from evals.plans.options import OptionError
from skilleval_web.cli.boot import boot
from skilleval_web.cli.console import BAD_INPUT, CommandError, say, warn
from skilleval_web.cli.flags import Choices, Output, Setup, with_flag_groups
from skilleval_web.environment import SettingError

DEFAULT_PORT = 8765

SkillPath = Annotated[Path, Argument(metavar="SKILL", help="A folder, a SKILL.md or a zip.")]

app = Typer(
    help="Does this skill help, and how sure is that? `skilleval SKILL` is `skilleval run SKILL`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
@with_flag_groups
def run(
    skill: SkillPath,
    choices: Choices,
    setup: Setup,
    output: Output,
    compare: Annotated[
        Path | None, Option(metavar="SKILL2", help="Score SKILL2 against SKILL.")
    ] = None,
    init: Annotated[bool, Option("--init", help="Write a starter skill and suite there.")] = False,
) -> None:
    """Run a suite with and without a skill, and give the verdict."""
    from skilleval_web.cli.evaluate import evaluate
    from skilleval_web.cli.scaffold import write_starter

    if init:
        write_starter(skill)
    elif compare:
        raise Exit(evaluate(compare, skill, choices, setup, output))
    else:
        raise Exit(evaluate(skill, None, choices, setup, output))


@app.command()
@with_flag_groups
def compare(
    a: Annotated[Path, Argument(metavar="A", help="The baseline.")],
    b: Annotated[Path, Argument(metavar="B", help="The candidate.")],
    choices: Choices,
    setup: Setup,
    output: Output,
) -> None:
    """Run a suite with two skills, or two versions of one, scored B − A."""
    from skilleval_web.cli.evaluate import evaluate

    raise Exit(evaluate(b, a, choices, setup, output))


@app.command()
@with_flag_groups
def resume(
    output: Output,
    run_id: Annotated[str | None, Argument(metavar="[RUN]", help="Default: the latest.")] = None,
) -> None:
    """Carry on with a run that was stopped. Finished calls are not paid for again."""
    boot(create=False)
    from skilleval_web.cli.running import resume_run

    raise Exit(resume_run(run_id, output))


@app.command()
def diff(skill: SkillPath) -> None:
    """Show what changed since the skill's run before."""
    boot(create=False)
    from skilleval_web.cli.changes import show_changes

    show_changes(skill)


@app.command()
def validate(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Skills and suites.")],
    json: Annotated[bool, Option("--json", help="Print a list, one entry for each path.")] = False,
) -> None:
    """Check skills and suites. Calls no model."""
    from skilleval_web.cli.validation import show_validation

    raise Exit(show_validation(paths, as_json=json))


@app.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    example: Annotated[
        bool, Option("--example", help="On first start, run the example on a tiny local model.")
    ] = False,
) -> None:
    """Serve the dashboard on this machine, and print its sign-in link."""
    boot()
    from skilleval_web.cli.serving import serve_dashboard

    serve_dashboard(port, with_example=example)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(version("skilleval"))
        return
    try:
        app(_with_default_command(arguments), prog_name="skilleval")
    except InputError as error:
        warn(error.warnings)
        for finding in error.errors:
            say(f"error: {finding}", "red")
    except OptionError as error:
        say(f"error: --{error.field.replace('_', '-')}: {error}", "red")
    except (CommandError, SettingError) as error:
        say(f"error: {error}", "red")
    except Exception:
        # Python's own exit code for a crash would read as a failed gate.
        traceback.print_exc()
    sys.exit(BAD_INPUT)


def _with_default_command(arguments: list[str]) -> list[str]:
    commands = [c.name or c.callback.__name__ for c in app.registered_commands if c.callback]
    groups = [group.name for group in app.registered_groups]
    if not arguments or arguments[0] in (*commands, *groups, "-h", "--help"):
        return arguments
    return ["run", *arguments]
