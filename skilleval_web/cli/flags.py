"""Groups of flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.models import OptionInfo

from evals.plans.options import OptionError

SkillPath = Annotated[Path, Argument(metavar="SKILL", help="A folder, a SKILL.md or a zip.")]


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"
    MARKDOWN = "markdown"


def flag(panel: str, explanation: str, *names: str, metavar: str | None = None) -> OptionInfo:
    option: OptionInfo = Option(*names, help=explanation, metavar=metavar, rich_help_panel=panel)
    return option


@dataclass(frozen=True)
class Choices:
    """The flags that become a run's Options, which check them and hold their defaults."""

    model: Annotated[
        str | None,
        flag(
            "Models", "Who answers. Default: claude-sonnet-4-6.", "--model", "-m", metavar="MODEL"
        ),
    ] = None
    judge_model: Annotated[str | None, flag("Models", "Who judges.", metavar="MODEL")] = None
    judge_provider: Annotated[
        str | None,
        flag("Models", "gemini-flash, claude, openai, or none for assertions.", metavar="NAME"),
    ] = None
    judge_orders: Annotated[
        str | None,
        flag("Models", "both (default), or one at half the judge's cost.", metavar="WHICH"),
    ] = None
    max_tokens: Annotated[int | None, flag("Models", "The longest answer.", metavar="N")] = None
    runs: Annotated[int | None, flag("Run", "Rounds of every task. Default: 1.", metavar="N")] = (
        None
    )
    seed: Annotated[int | None, flag("Run", "Sets the ordering. Default: 0.", metavar="N")] = None
    concurrency: Annotated[int | None, flag("Run", "Calls at once. Default: 16.", metavar="N")] = (
        None
    )
    skill_target: Annotated[
        str | None, flag("Run", "Also run the tasks with this skillTarget.", metavar="NAME")
    ] = None
    fail_below: Annotated[
        float | None, flag("Gate", "Exit 1 if effectiveness is below this.", metavar="X")
    ] = None
    fail_if_hurt_pct: Annotated[
        float | None, flag("Gate", "Exit 1 if more than P% of tasks are hurt.", metavar="P")
    ] = None


@dataclass(frozen=True)
class Setup:
    tasks: Annotated[
        Path | None,
        flag("Run", "The suite. Default: the skill's own.", "--tasks", "-t", metavar="PATH"),
    ] = None
    cost: Annotated[bool, flag("Run", "Estimate the cost, and ask first.", "--cost")] = False
    no_history: Annotated[bool, flag("Output", "Leave nothing on disk.", "--no-history")] = False
    server: Annotated[
        str | None,
        flag("Run", "Run it there, with the token in SKILLEVAL_TOKEN.", metavar="URL"),
    ] = None
    commit: Annotated[str, flag("Run", "Recorded with the run.", metavar="SHA")] = ""
    branch: Annotated[str, flag("Run", "Recorded with the run.", metavar="NAME")] = ""
    # The npm tool's shorthand for a cheap runner.
    fast: Annotated[bool, Option("--fast", hidden=True)] = False


@dataclass(frozen=True)
class Output:
    json: Annotated[bool, flag("Output", "The same as --format json.", "--json")] = False
    format: Annotated[
        list[str] | None,
        flag("Output", "text, json, junit or markdown. May be repeated.", metavar="FORM[=FILE]"),
    ] = None
    verbose: Annotated[bool, flag("Output", "Log every step.", "--verbose")] = False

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
