"""The choices for a run, the same on the command line, in a form and in the API."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)
from pydantic_core import PydanticCustomError, core_schema

from evals.providers.messages import Effort
from evals.runners.table import RUNNERS
from judges.scorers.table import JUDGE_SCORERS
from judges.stopping import Gate
from judges.values import Text, Value

DEFAULT_MODEL = "claude-sonnet-4-6"
MOST_ROUNDS = 100
AUTO = "auto"
# Whatever judges a run's answers again keeps these.
JUDGE_TUNING = ("judge_max_tokens", "judge_effort")


def _one_of(names: Iterable[str]) -> GetPydanticSchema:
    return GetPydanticSchema(lambda *_: core_schema.literal_schema(list(names)))


def _by_company_name_too(name: object) -> object:
    return {"gemini": "gemini-flash", "anthropic": "claude"}.get(str(name), name)


def plain_amount(typed: object) -> object:
    """Take the dollar sign and the commas out of an amount such as $1,000."""
    if not isinstance(typed, str):
        return typed
    amount = typed.strip().removeprefix("$")
    # A comma anywhere else may stand for a decimal point.
    has_thousands = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", amount)
    return amount.replace(",", "") if has_thousands else amount


def _split_at_commas(given: object) -> object:
    """A form has one line for all of them."""
    return [each for each in given.split(",") if each.strip()] if isinstance(given, str) else given


def _one_message_for_rounds(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValidationError as error:
        advice = "Give a number from 1 to {most}, or {auto}"
        raise PydanticCustomError("rounds", advice, {"most": MOST_ROUNDS, "auto": AUTO}) from error


JudgeProvider = Annotated[
    Literal["gemini-flash", "claude", "openai", "none"], BeforeValidator(_by_company_name_too)
]
Rounds = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
RoundsOrAuto = Annotated[Rounds | Literal["auto"], WrapValidator(_one_message_for_rounds)]
# Its schema is written in place, as the API's reports have another one that is called Gate.
GateName = Annotated[Gate, WithJsonSchema({"type": "string", "enum": list(Gate)})]
ScorerName = Annotated[str, _one_of(JUDGE_SCORERS)]
RunnerName = Annotated[str, _one_of(RUNNERS)]
Dollars = Annotated[float, Field(gt=0, le=100_000), BeforeValidator(plain_amount)]
Choices = Annotated[tuple[Text, ...], BeforeValidator(_split_at_commas), Field(max_length=2000)]
TokenLimit = Annotated[int, Field(ge=1, le=1_000_000)]


class OptionError(Exception):
    """A run cannot start as asked. `field` names the choice to change."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Options(Value):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)

    model: Text = Field(default=DEFAULT_MODEL, max_length=180)
    # With this, a run asks whether `model` with the skill matches this one without it.
    baseline_model: Text | None = Field(default=None, max_length=180)
    judge_model: Text | None = Field(default=None, max_length=180)
    judge_provider: JudgeProvider | None = None
    simulator_model: Text | None = Field(default=None, max_length=180)
    judge_orders: Literal["both", "one"] = "both"
    # These two default to what suits the suite.
    scoring: ScorerName | None = None
    runner: RunnerName | None = None
    runs: RoundsOrAuto = 1
    max_rounds: Rounds = 10
    max_cost: Dollars | None = None
    fresh: bool = False
    seed: int = 0
    concurrency: int = Field(default=16, ge=1, le=1000)
    max_tokens: TokenLimit | None = None
    judge_max_tokens: TokenLimit | None = None
    # Without these two, each model reasons as much as it does by default.
    effort: Effort | None = None
    judge_effort: Effort | None = None
    skill_target: Text | None = None
    # With either of these, a run takes only the tasks whose ids or tags match.
    task: Choices = ()
    tag: Choices = ()
    gate: GateName | None = None
    strict: bool = False
    fail_below: float | None = None
    fail_if_hurt_pct: float | None = Field(default=None, ge=0, le=100)

    @classmethod
    def read(cls, given: Mapping[str, object]) -> "Options":
        """Validate the given choices. One that is None or blank takes its default."""
        chosen = {name: value for name, value in given.items() if value not in (None, "")}
        if "baseline_model" in chosen:
            chosen.setdefault("gate", Gate.PROVE_SAFE)
        try:
            return cls.model_validate(chosen)
        except ValidationError as error:
            first = error.errors()[0]
            raise OptionError(str(first["loc"][0]), f"{first['msg']}.") from error

    @classmethod
    def for_each_model(
        cls, given: Mapping[str, object], models: Iterable[object]
    ) -> list["Options"]:
        """Read the same choices once for each model. With no model, the default one is taken."""
        distinct = list(dict.fromkeys(models)) or [None]
        return [cls.read({**given, "model": model}) for model in distinct]

    def changed(self, **choices: object) -> "Options":
        return Options.read(self.model_dump(exclude_unset=True) | choices)

    def with_default_rounds(self, rounds: int) -> "Options":
        """Fix the number of rounds, as a check needs: keep a number that was given, or use this."""
        return self if self.names_rounds and not self.is_auto else self.changed(runs=rounds)

    @property
    def names_rounds(self) -> bool:
        return "runs" in self.model_fields_set

    @property
    def sets_a_gate(self) -> bool:
        bars = (self.gate, self.fail_below, self.fail_if_hurt_pct)
        return self.strict or any(each is not None for each in bars)

    @property
    def fails_on_blind_spots(self) -> bool:
        return self.strict or self.gate is Gate.PROVE_SAFE

    @property
    def is_auto(self) -> bool:
        return self.runs == AUTO

    @property
    def first_rounds(self) -> int:
        return self.runs if isinstance(self.runs, int) else 1

    @property
    def most_rounds(self) -> int:
        return self.runs if isinstance(self.runs, int) else self.max_rounds


def for_one_model(options: Sequence[Options]) -> Options:
    first, *others = options
    if others:
        raise OptionError("model", "Name one model here. Only a comparison takes several.")
    return first
