"""The fields of the routes that start work. django-ninja parses and documents them."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, Field, Json, create_model, model_validator

from evals.batches.search.plan import CHOICES
from evals.kinds.generation.draft import MOST_TASKS, TaskKind
from evals.plans.blind_spots import BlindSpot
from evals.plans.options import JUDGE_TUNING, Options, for_one_model
from evals.portfolio.remeasure import ASKED_ANEW
from judges.choosing import Goal

_SAMPLING = ("runs", "max_cost", "fresh", "concurrency")
_ANSWERING = ("model", "max_tokens", "effort", *_SAMPLING)
_RECORDED = "Recorded with the run."

Fields = TypeVar("Fields", bound="StartFields")


class StartFields(BaseModel):
    project: str = Field("", description="Keeps skills of the same name apart.")
    commit: str = Field("", description=_RECORDED)
    branch: str = Field("", description=f"{_RECORDED} Only a main branch sets a skill's status.")
    callback_url: str = Field("", description="Gets a signed POST when the work ends.")
    estimate_only: bool = Field(False, description="If true, nothing is started.")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, object]) -> dict[str, object]:
        """A script that has no value for a field often sends it empty."""
        return {name: value for name, value in given.items() if value not in ("", [""])}

    @property
    def options_for_each_model(self) -> list[Options]:
        given = self.model_dump(include=set(Options.model_fields), exclude_unset=True)
        return Options.for_each_model(given, given.get("model", ()))

    @property
    def options(self) -> Options:
        return for_one_model(self.options_for_each_model)


def with_options(*names: str) -> Callable[[type[Fields]], type[Fields]]:
    """Add to a form the options of a run that its route heeds, as `Options` declares them."""
    options = Options.model_fields
    fields: dict[str, Any] = {name: (options[name].annotation, options[name]) for name in names}
    if "model" in names:
        fields["model"] = (list[str], Field([], description="Who answers. A batch takes several."))
    for name in {"task", "tag"}.intersection(names):
        fields[name] = (list[str], Field([], description="Only such tasks run. May be repeated."))
    return lambda form: create_model(form.__name__, __base__=form, **fields)


@with_options(*Options.model_fields)
class ComparisonFields(StartFields):
    pass


class RunFields(ComparisonFields):
    whole: bool = Field(False, description="Take a plugin, or a folder of skills, as one thing.")


class BatchFields(ComparisonFields):
    invalid: Json[dict[str, str]] = Field(
        {}, description="For each skill that could not be sent, why. They fail the batch."
    )
    unseen: Json[dict[str, list[BlindSpot]]] = Field(
        {}, description="For each skill, its changes that a zip cannot hold, as blind spots."
    )


@with_options(*CHOICES)
class SearchFields(StartFields):
    goal: Goal


@with_options(*_ANSWERING, "runner")
class TriggerFields(StartFields):
    pass


@with_options("judge_model", "judge_provider", *JUDGE_TUNING, *_SAMPLING)
class JudgeCheckFields(StartFields):
    reviews: bool = Field(False, description="If true, the labels are the team's blind reviews.")


@with_options(*_ANSWERING)
class DraftFields(StartFields):
    kind: TaskKind = "auto"
    count: int | None = Field(None, ge=1, le=MOST_TASKS, description="Tasks in each suite.")


@with_options(*(name for name in ASKED_ANEW if name != "model"))
class RemeasureFields(StartFields):
    model: list[str] = Field(description="The model to measure on. It may be repeated.")
