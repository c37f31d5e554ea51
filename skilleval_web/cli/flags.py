"""Groups of flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option
from typer.models import OptionInfo

from evals.plans.options import OptionError
from evals.providers.messages import Effort

SkillPath = Annotated[Path, Argument(metavar="SKILL", help="A folder, a SKILL.md or a zip.")]
Word = str | None
Count = int | None
Amount = float | None

_EFFORTS = ", ".join(get_args(Effort))


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"
    MARKDOWN = "markdown"
    HTML = "html"


def flag(panel: str, metavar: str | None, explanation: str, *names: str) -> OptionInfo:
    option: OptionInfo = Option(*names, help=explanation, metavar=metavar, rich_help_panel=panel)
    return option


class SandboxName(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    CONTAINER = "container"


SandboxFlag = Annotated[
    SandboxName | None, flag("Run", "WHICH", "bubblewrap or container. Default: one that works.")
]

HostsFlag = Annotated[
    list[str] | None,
    flag("Run", "HOST", "Let set-ups, tests and answers that ask reach it. May be repeated."),
]

ProjectFlag = Annotated[Word, flag("Run", "NAME", "Keeps skills of the same name apart.")]

# The fields of these groups become a run's Options, which check them and hold their defaults.


WholeFlag = Annotated[
    bool, flag("Run", None, "Take a plugin, or a folder of skills, as one thing.", "--whole")
]


@dataclass(frozen=True)
class ModelFlags:
    model: Annotated[
        list[str] | None,
        flag("Models", "MODEL", "Who answers. Default: claude-sonnet-4-6.", "--model", "-m"),
    ] = None
    max_tokens: Annotated[Count, flag("Models", "N", "The longest answer.")] = None
    effort: Annotated[Word, flag("Models", "LEVEL", f"How hard it reasons: {_EFFORTS}.")] = None


@dataclass(frozen=True)
class JudgeFlags:
    judge_model: Annotated[Word, flag("Models", "MODEL", "Who judges.")] = None
    judge_provider: Annotated[
        Word, flag("Models", "NAME", "gemini-flash, claude, openai, or none for assertions.")
    ] = None
    judge_max_tokens: Annotated[Count, flag("Models", "N", "The longest judgement.")] = None
    judge_effort: Annotated[Word, flag("Models", "LEVEL", "How hard the judge reasons.")] = None


@dataclass(frozen=True)
class SpendingFlags:
    max_cost: Annotated[Amount, flag("Run", "USD", "Never spend more than this.")] = None
    concurrency: Annotated[Count, flag("Run", "N", "Calls at once. Default: 16.")] = None


@dataclass(frozen=True)
class SamplingFlags(SpendingFlags):
    runs: Annotated[Word, flag("Run", "N|auto", "Rounds of every task; auto stops when sure.")] = (
        None
    )
    fresh: Annotated[bool | None, flag("Run", None, "Reuse no stored reply.", "--fresh")] = None


@dataclass(frozen=True)
class ClientFlags:
    runner: Annotated[
        Word, flag("Run", "WHICH", "claude-code or codex. Default: an imitation of a host.")
    ] = None


@dataclass(frozen=True)
class TaskFlags:
    scoring: Annotated[Word, flag("Run", "HOW", "pairwise or graded. Default: by the suite.")] = (
        None
    )
    runner: Annotated[
        Word, flag("Run", "WHICH", "chat, agent, claude-code or codex. Default: by the task.")
    ] = None
    skill_target: Annotated[
        Word, flag("Run", "NAME", "Also run the tasks with this skillTarget.")
    ] = None
    simulator_model: Annotated[
        Word, flag("Models", "MODEL", "Who plays users and services. Default: the judge.")
    ] = None


@dataclass(frozen=True)
class ScoringFlags(TaskFlags):
    task: Annotated[
        list[str] | None, flag("Run", "ID", "Run only this task, or a glob's. May be repeated.")
    ] = None
    tag: Annotated[
        list[str] | None, flag("Run", "TAG", "Run only the tasks with this tag. May be repeated.")
    ] = None
    baseline_model: Annotated[
        Word, flag("Models", "MODEL", "The baseline's model: does --model with the skill match it?")
    ] = None
    judge_orders: Annotated[
        Word, flag("Models", "WHICH", "both (default), or one at half the judge's cost.")
    ] = None
    max_rounds: Annotated[Count, flag("Run", "N", "The limit under auto. Default: 10.")] = None
    seed: Annotated[Count, flag("Run", "N", "Sets the ordering. Default: 0.")] = None
    gate: Annotated[Word, flag("Gate", "GATE", "block-harm, prove-safe or prove-help.")] = None
    strict: Annotated[
        bool | None,
        flag("Gate", None, "Also exit 1 on a blind spot or a broken task.", "--strict"),
    ] = None
    fail_below: Annotated[Amount, flag("Gate", "X", "Exit 1 if effectiveness is below this.")] = (
        None
    )
    fail_if_hurt_pct: Annotated[
        Amount, flag("Gate", "P", "Exit 1 if more than P% of tasks are hurt.")
    ] = None


@dataclass(frozen=True)
class RunFlags(ScoringFlags, SamplingFlags, JudgeFlags, ModelFlags):
    pass


@dataclass(frozen=True)
class SearchFlags(TaskFlags, SpendingFlags, JudgeFlags, ModelFlags):
    max_rounds: Annotated[
        Count, flag("Run", "N", "The limit of the held-out test. Default: by the suite.")
    ] = None


@dataclass(frozen=True)
class SuiteFlags:
    tasks: Annotated[
        Path | None, flag("Run", "PATH", "The suite. Default: the skill's own.", "--tasks", "-t")
    ] = None
    allow: Annotated[
        list[str] | None,
        flag("Run", "PROGRAM", "Let the agent run it; shell gives it a shell. May be repeated."),
    ] = None
    allow_host: HostsFlag = None
    sandbox: SandboxFlag = None
    no_sandbox: Annotated[
        bool, flag("Run", None, "Let an agent's commands run on this machine.", "--no-sandbox")
    ] = False


@dataclass(frozen=True)
class InputFlags(SuiteFlags):
    skill: Annotated[
        list[Path] | None,
        flag("Run", "MORE", "A skill to chain, or to run a task with.", "--skill"),
    ] = None
    whole: WholeFlag = False
    # This is the npm tool's shorthand for a cheap answering model.
    fast: Annotated[bool, Option("--fast", hidden=True)] = False


@dataclass(frozen=True)
class HistoryFlags:
    test_command: Annotated[
        str, flag("Tasks", "CMD", "Runs the tests. {tests} stands for the commit's test files.")
    ]
    name: Annotated[str, flag("Tasks", "N", "Write the suite in evals/N.")] = "from-git"
    count: Annotated[
        int, Option(min=1, max=50, help="How many tasks to add.", rich_help_panel="Tasks")
    ] = 20
    since: Annotated[Word, flag("Tasks", "REF", "Take only the commits after this one.")] = None
    path: Annotated[
        list[str] | None, flag("Tasks", "GLOB", "Take only changes to such files. May be repeated.")
    ] = None
    setup: Annotated[
        list[str] | None, flag("Tasks", "CMD", "Installs what the tests need. May be repeated.")
    ] = None
    image: Annotated[Word, flag("Tasks", "NAME", "The container image of every task.")] = None
    timeout: Annotated[
        int | None,
        Option(
            min=1, max=1800, help="Seconds for the tests. Default: 120.", rich_help_panel="Tasks"
        ),
    ] = None
    allow_host: HostsFlag = None
    sandbox: SandboxFlag = None


@dataclass(frozen=True)
class LaunchFlags:
    cost: Annotated[bool, flag("Run", None, "Estimate the cost, and ask first.", "--cost")] = False
    no_history: Annotated[bool, flag("Output", None, "Keep no records.", "--no-history")] = False
    server: Annotated[
        Word, flag("Run", "URL", "Run it there, with the token in SKILLEVAL_TOKEN.")
    ] = None
    project: ProjectFlag = None
    commit: Annotated[str, flag("Run", "SHA", "Recorded with the run.")] = ""
    branch: Annotated[str, flag("Run", "NAME", "Recorded with the run.")] = ""


@dataclass(frozen=True)
class OutputFlags:
    json: Annotated[bool, flag("Output", None, "The same as --format json.", "--json")] = False
    format: Annotated[
        list[str] | None,
        flag("Output", "FORM[=FILE]", "text, json, junit, markdown or html. May be repeated."),
    ] = None
    verbose: Annotated[bool, flag("Output", None, "Log every step.", "--verbose")] = False

    def __post_init__(self) -> None:
        """A report that could not be delivered is refused before it is paid for."""
        if len({form for form, path in self.destinations if path is None}) > 1:
            raise OptionError("format", "One form at most can be printed; use FORM=FILE for more.")
        for _, path in self.destinations:
            if path and (path.is_dir() or not path.parent.is_dir()):
                raise OptionError("format", f"Cannot write {path}; name a file in a folder.")

    @property
    def destinations(self) -> list[tuple[Format, Path | None]]:
        requests = [*(self.format or []), *(["json"] if self.json else [])]
        parts = [request.partition("=") for request in requests]
        try:
            return [(Format(form), Path(file) if file else None) for form, _, file in parts]
        except ValueError as error:
            raise OptionError("format", f"Choose from {', '.join(Format)}.") from error

    @property
    def printed(self) -> Format:
        return next((form for form, path in self.destinations if path is None), Format.TEXT)


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass parameter as a flag, and the command the dataclass."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
    }

    @wraps(command)
    def regrouped(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    flat = [parameter for parameter in parameters if parameter.name not in groups]
    for group in groups.values():
        flat += inspect.signature(group).parameters.values()
    by_keyword = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in flat]
    regrouped.__dict__["__signature__"] = inspect.Signature(by_keyword)
    regrouped.__annotations__ = {each.name: each.annotation for each in flat}
    return regrouped
