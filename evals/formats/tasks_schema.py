"""The shape of tasks.yaml. `python -m evals.formats.tasks_schema` prints it as a JSON Schema."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, WithJsonSchema

from evals.formats.fields import Count, Entry, Name, Words, listed
from evals.formats.limits import MAX_NAME_CHARS, MAX_TASKS
from judges.values import Text

# An editor sees 401 as a number, where we see the text as written.
_SCALAR = {"type": ["string", "number", "boolean"]}
Phrases = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(listed),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _SCALAR}, _SCALAR]}),
]
Id = Annotated[Name, WithJsonSchema({"type": ["string", "number"], "maxLength": MAX_NAME_CHARS})]


class _Documented(Entry):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class TurnEntry(_Documented):
    """One message of a conversation."""

    role: Literal["user", "assistant"]
    content: Words


class AssertionsEntry(_Documented):
    """Checks made on both arms' answers, with no model."""

    must_contain: Phrases = Field([], description="Text that must appear, in any letter case.")
    must_not_contain: Phrases = Field([], description="Text that must not appear, in any case.")
    regex_match: Phrases = Field([], description="JavaScript patterns that must each be found.")
    min_length: Count | None = Field(None, description="The fewest characters allowed.")
    max_length: Count | None = Field(None, description="The most characters allowed.")


class TaskEntry(_Documented):
    """One task. It has either `prompt` or `turns`."""

    id: Id = Field(description="Unique in the suite; names the task in reports.")
    prompt: Words | None = Field(None, description="What the user asks.")
    turns: list[TurnEntry] | None = Field(
        None, min_length=1, description="A conversation that ends with the user's turn."
    )
    context: Text = Field("", description="Background that both arms and the judge are given.")
    skill_target: Name | None = Field(
        None, alias="skillTarget", description="Run this task only for the skill of this name."
    )
    assertions: AssertionsEntry | None = None


class TasksFile(Entry):
    """A skilleval suite."""

    tasks: list[TaskEntry] = Field(min_length=1, max_length=MAX_TASKS)
    unreviewed: bool = Field(False, description="Marks a model's draft. Remove it once read.")


def json_schema() -> dict[str, Any]:
    schema = TasksFile.model_json_schema()
    schema["$defs"]["TaskEntry"]["oneOf"] = [{"required": ["prompt"]}, {"required": ["turns"]}]
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **schema, "title": "tasks.yaml"}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
