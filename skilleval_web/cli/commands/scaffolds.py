"""Commands that start a project, a skill or a suite."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option, Typer

from skilleval_web.cli.flags import (
    HistoryFlags,
    LaunchFlags,
    ModelFlags,
    OutputFlags,
    SamplingFlags,
    WholeFlag,
    with_flag_groups,
)

commands = Typer()
skills = Typer(help="Start a skill.", no_args_is_help=True)
evals = Typer(help="Start a suite.", no_args_is_help=True)
commands.add_typer(skills, name="skill")
commands.add_typer(evals, name="eval")

Name = Annotated[str, Argument(metavar="NAME", help="The new folder's name.")]


@skills.command("new")
def new_skill(
    name: Name,
    mode: Annotated[
        Literal["simple", "advanced", "rails"] | None,
        Option(help="By default simple, or rails with a template. Advanced adds a reference file."),
    ] = None,
    template: Annotated[
        Literal["service_object", "concern", "active_record_model"] | None,
        Option(help="The Rails pattern. By default service_object."),
    ] = None,
) -> None:
    """Write a skill to edit, in skills/NAME."""
    from skilleval_web.cli.authoring.scaffold import write_skill

    write_skill(name, mode, template)


@evals.command("new")
def new_eval(
    name: Name,
    runtime: Annotated[
        Literal["generic", "python", "ruby", "rails", "node"],
        Option(help="What the sample task is written for."),
    ] = "generic",
) -> None:
    """Write a coding task and its rubric to edit, in evals/NAME."""
    from skilleval_web.cli.authoring.scaffold import write_task

    write_task(name, runtime)


@evals.command("generate")
@with_flag_groups
def generate_eval(
    skill: Annotated[Path, Argument(metavar="SKILL", help="A skill, or a folder of skills.")],
    answering: ModelFlags,
    sampling: SamplingFlags,
    setup: LaunchFlags,
    output: OutputFlags,
    name: Annotated[str | None, Option(metavar="N", help="Write it in evals/N.")] = None,
    kind: Annotated[
        Literal["auto", "chat", "coding"] | None,
        Option(
            help="By default coding beside a skill-bench.json, and otherwise auto, which gives "
            "tasks files and checks if the skill makes files."
        ),
    ] = None,
    count: Annotated[
        int | None, Option(min=1, max=50, help="By default 20 tasks, or one coding task.")
    ] = None,
    whole: WholeFlag = False,
) -> None:
    """Have a model draft a suite for you to edit."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.measuring.generate import generate

    options = read_config(setup).options(answering, sampling)
    raise Exit(generate(skill, name, kind, count, options, setup, output, whole=whole))


@evals.command("from-git")
@with_flag_groups
def tasks_from_git(
    repository: Annotated[Path, Argument(metavar="REPO", help="A clone of the project.")],
    history: HistoryFlags,
    answering: ModelFlags,
    sampling: SamplingFlags,
    launching: LaunchFlags,
    output: OutputFlags,
) -> None:
    """Turn commits that change both source and tests into tasks, and prove each one."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.measuring.from_git import from_git

    config = read_config(launching)
    options = config.options(answering, sampling)
    raise Exit(from_git(repository, history, config, options, launching, output))


@evals.command("from-transcript")
@with_flag_groups
def tasks_from_transcripts(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Transcripts of Claude Code or Codex.")
    ],
    answering: ModelFlags,
    sampling: SamplingFlags,
    launching: LaunchFlags,
    output: OutputFlags,
    name: Annotated[str, Option(metavar="N", help="Write it in evals/N.")] = "from-transcript",
) -> None:
    """Turn conversations with a real client into tasks, with their user and their services."""
    from skilleval_web.cli.config import read_config
    from skilleval_web.cli.measuring.from_transcript import from_transcript

    options = read_config(launching).options(answering, sampling)
    raise Exit(from_transcript(files, name, options, launching, output))


@commands.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def init(context: Context) -> None:
    """Write skill-bench.json for a provider: --openai, --anthropic, --ollama and so on."""
    from skilleval_web.cli.authoring.init import write_bench_file

    write_bench_file(context.args)
