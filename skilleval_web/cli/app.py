"""The way in: it finds the command, and turns errors into messages and exit codes."""

import io
import sys
import traceback
from importlib.metadata import version
from pathlib import Path

from typer import Typer
from typer.main import get_group

from evals.documents import UnreadableDocumentError
from evals.formats.findings import InputError
from evals.plans.options import OptionError
from judges.choosing import Goal
from skilleval_web.cli.commands import checks, history, runs, scaffolds, searches, service
from skilleval_web.cli.output.console import BAD_INPUT, CommandError, say, warn_of_findings
from skilleval_web.deployment import SettingError

app = Typer(
    help="Does this skill help, and how sure is that? `skilleval SKILL` is `skilleval run SKILL`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


for group in (runs, searches, checks, scaffolds, history, service):
    app.add_typer(group.commands)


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
        warn_of_findings(error.warnings)
        for finding in error.errors:
            say(f"error: {finding}", "red")
    except OptionError as error:
        say(f"error: --{error.field.replace('_', '-')}: {error}", "red")
    except (CommandError, SettingError, UnreadableDocumentError) as error:
        say(f"error: {error}", "red")
    except Exception as error:
        # Python's own exit code for a crash would read as a failed gate.
        _report_crash(error)
    sys.exit(BAD_INPUT)


def _report_crash(error: Exception) -> None:
    from django.db import OperationalError

    if isinstance(error, OperationalError):
        from evals.engine.storage.transactions import explain_outage

        say(f"error: The database failed: {explain_outage(error)}", "red")
    else:
        traceback.print_exception(error)


def _with_default_command(arguments: list[str]) -> list[str]:
    if not arguments or arguments[0] in ("-h", "--help"):
        return arguments
    if arguments[0] in list(Goal) and _is_a_run_of_that_skill(arguments):
        return ["run", *arguments]
    command = get_group(app).commands.get(arguments[0])
    # A skill's folder may well be called `skill`.
    verbs = {*getattr(command, "commands", ())}
    is_a_folder = verbs and Path(arguments[0]).is_dir() and verbs.isdisjoint(arguments[1:2])
    return arguments if command and not is_a_folder else ["run", *arguments]


def _is_a_run_of_that_skill(arguments: list[str]) -> bool:
    """`skilleval trim` runs a skill that is called `trim`, unless it names one to trim."""
    run = get_group(app).commands["run"]
    if run.make_context("run", list(arguments), resilient_parsing=True).args:
        return False
    from skilleval_web.cli.paths import located

    return located(Path(arguments[0]), "skills").exists()
