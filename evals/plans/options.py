"""The choices for a run, the same on the command line, in a form and in the API."""

from collections.abc import Mapping
from typing import Literal

from pydantic import ConfigDict, Field, ValidationError, field_validator

from judges.values import Text, Value

DEFAULT_MODEL = "claude-sonnet-4-6"
MOST_ROUNDS = 100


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
    runs: int = Field(default=1, ge=1, le=MOST_ROUNDS)
    seed: int = 0
    concurrency: int = Field(default=16, ge=1, le=1000)
    max_tokens: int | None = Field(default=None, ge=1, le=1_000_000)
    skill_target: Text | None = None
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
            first = error.errors()[0]
            raise OptionError(str(first["loc"][0]), f"{first['msg']}.") from error
