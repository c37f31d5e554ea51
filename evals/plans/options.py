"""The choices for a run, the same on the command line, in a form and in the API."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, ValidationError, field_validator

from judges.stopping import Gate
from judges.values import Text, Value

DEFAULT_MODEL = "claude-sonnet-4-6"
MOST_ROUNDS = 100
AUTO = "auto"

Rounds = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]


class OptionError(Exception):
    """A run cannot start as asked. `field` names the choice to change."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Options(Value):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    model: Text = Field(default=DEFAULT_MODEL, max_length=180)
    judge_model: Text | None = Field(default=None, max_length=180)
    judge_provider: Literal["gemini-flash", "claude", "openai", "none"] | None = None
    judge_orders: Literal["both", "one"] = "both"
    # These two default to what suits the suite.
    scoring: Literal["pairwise", "graded"] | None = None
    runner: Literal["chat", "agent"] | None = None
    runs: Rounds | Literal["auto"] = 1
    max_rounds: Rounds = 10
    max_cost: float | None = Field(default=None, gt=0, le=100_000)
    fresh: bool = False
    seed: int = 0
    concurrency: int = Field(default=16, ge=1, le=1000)
    max_tokens: int | None = Field(default=None, ge=1, le=1_000_000)
    skill_target: Text | None = None
    gate: Gate | None = None
    fail_below: float | None = None
    fail_if_hurt_pct: float | None = Field(default=None, ge=0, le=100)

    @field_validator("judge_provider", mode="before")
    @classmethod
    def _by_company_name_too(cls, name: object) -> object:
        return {"gemini": "gemini-flash", "anthropic": "claude"}.get(str(name), name)

    @classmethod
    def read(cls, given: Mapping[str, object]) -> "Options":
        """A choice that is None or blank takes its default."""
        try:
            return cls.model_validate({k: v for k, v in given.items() if v not in (None, "")})
        except ValidationError as error:
            field, problem = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]
            if field == "runs":
                problem = f"Give a number from 1 to {MOST_ROUNDS}, or {AUTO}"
            raise OptionError(field, f"{problem}.") from error

    def changed(self, **choices: object) -> "Options":
        return Options.read(self.model_dump(exclude_unset=True) | choices)

    @property
    def is_auto(self) -> bool:
        return self.runs == AUTO

    @property
    def first_rounds(self) -> int:
        return self.runs if isinstance(self.runs, int) else 1

    @property
    def most_rounds(self) -> int:
        return self.runs if isinstance(self.runs, int) else self.max_rounds
