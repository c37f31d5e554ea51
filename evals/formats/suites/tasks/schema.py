"""The shape of tasks.yaml. Run as a module, this prints it as a JSON Schema."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from evals.formats.limits import MAX_NAME_CHARS, MAX_TASKS, MAX_VERIFY_SECONDS
from evals.formats.suites.environments import ImageName
from evals.formats.suites.tasks.counterparts_schema import CounterpartsEntry
from evals.formats.syntax.fields import (
    ClosedEntry,
    Count,
    Entry,
    Name,
    Number,
    Sentences,
    Words,
    listed,
    one_or_more,
)
from judges.tasks import HiddenTests
from judges.values import Text

# An editor sees 401 as a number, where we see the text as written.
_SCALAR = {"type": ["string", "number", "boolean"]}
Phrases = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(listed),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _SCALAR}, _SCALAR]}),
]
Id = Annotated[Name, WithJsonSchema({"type": ["string", "number"], "maxLength": MAX_NAME_CHARS})]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class TurnEntry(ClosedEntry):
    """One message of a conversation."""

    role: Literal["user", "assistant"]
    content: Words


class FileEntry(ClosedEntry):
    """A file or a folder of the suite, or a file that is written out here."""

    path: Words = Field(description="Where it is put in the workspace.")
    source: Words | None = Field(None, description="Where it is in the suite, if not at `path`.")
    content: Text | None = Field(None, description="The file's text.")

    @property
    def is_placed(self) -> bool:
        return self.source is not None or self.content is not None

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_path(cls, raw: Any) -> Any:
        return {"path": raw} if isinstance(raw, str) else raw


Files = Annotated[list[FileEntry], BeforeValidator(one_or_more)]


class FilePatternEntry(ClosedEntry):
    """A pattern to look for in the files that a glob matches."""

    path: Words
    pattern: Annotated[str, Field(min_length=1)]


FilePatterns = Annotated[list[FilePatternEntry], BeforeValidator(one_or_more)]


class VerifyEntry(ClosedEntry):
    """Hidden tests, which run in the sandbox once the answer is final."""

    command: Words = Field(description="A shell command that passes on exit 0.")
    files: Files = Field([], description="Copied over the workspace first. No arm sees them.")
    timeout: int = Field(
        HiddenTests.model_fields["seconds"].default,
        ge=1,
        le=MAX_VERIFY_SECONDS,
        description="In seconds.",
    )
    keep: Phrases = Field([], description="Globs of test-runner settings that the answer may keep.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_command(cls, raw: Any) -> Any:
        return {"command": raw} if isinstance(raw, str) else raw


class SolutionEntry(ClosedEntry):
    """A reference solution, which `validate --solutions` runs to check the hidden tests."""

    command: Words = Field(description="A shell command that does the task.")
    files: Files = Field([], description="Copied over the workspace first. No arm sees them.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_command(cls, raw: Any) -> Any:
        return {"command": raw} if isinstance(raw, str) else raw


class EnvironmentEntry(ClosedEntry):
    """The image that commands and hidden tests run in. Give one of the two keys."""

    image: ImageName | None = Field(None, description="An image's name, such as python:3.12.")
    dockerfile: Words | None = Field(None, description="Its folder is the build's context.")


class ExpectationEntry(ClosedEntry):
    """A sentence that a good answer meets."""

    text: Words
    weight: Annotated[Number, Field(gt=0, le=10**6)] = Field(1, description="Its share of a grade.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_sentence(cls, raw: Any) -> Any:
        return {"text": raw} if isinstance(raw, str) else raw


class AssertionsEntry(ClosedEntry):
    """Checks made on both arms' answers, with no model."""

    must_contain: Phrases = Field([], description="Text that must appear, in any letter case.")
    must_not_contain: Phrases = Field([], description="Text that must not appear, in any case.")
    regex_match: Phrases = Field([], description="JavaScript patterns that must each be found.")
    min_length: Count | None = Field(None, description="The fewest characters allowed.")
    max_length: Count | None = Field(None, description="The most characters allowed.")
    regex_not_match: Phrases = Field([], description="JavaScript patterns that must not be found.")
    file_exists: Phrases = Field([], description="Globs that must each match a file.")
    file_absent: Phrases = Field([], description="Globs that must match no file.")
    file_contains: FilePatterns = Field([], description="Patterns that must be found in a file.")
    file_not_contains: FilePatterns = Field([], description="Patterns that the files must lack.")
    ran: Phrases = Field([], description="Patterns that must each match a command.")
    did_not_run: Phrases = Field([], description="Patterns that must match no command.")
    called: Phrases = Field([], description="Patterns that must each match a tool's call.")
    did_not_call: Phrases = Field([], description="Patterns that must match no tool's call.")
    max_tool_calls: Count | None = Field(None, description="The most calls of tools allowed.")
    max_turns: Count | None = Field(None, description="The most replies of the model allowed.")
    all_messages: bool = Field(False, description="Text is checked in every message, not the last.")
    loads_skill: bool | None = Field(None, description="Is shown, and is no part of the effect.")


class RepositoryEntry(ClosedEntry):
    """A git repository to start from, with its history. Give `path` or `url`."""

    path: Text = Field("", description="Its top folder, from the suite's file.")
    url: Text = Field("", description="Its https address. The host must be allowed.")
    ref: Annotated[Text, WithJsonSchema(_SCALAR)] = Field(
        "", description="A branch, a tag or a commit. Default: HEAD."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_place(cls, raw: Any) -> Any:
        return {"url" if "://" in raw else "path": raw} if isinstance(raw, str) else raw


class StartingEntry(Entry):
    """These may stand at the top, or in a task."""

    repository: RepositoryEntry | None = None
    setup: Sentences | None = Field(None, description="Shell commands that run once, beforehand.")
    env: dict[VariableName, Annotated[Text, WithJsonSchema(_SCALAR)]] = Field(
        {}, description="Variables for every command, with literal values."
    )


class TaskEntry(CounterpartsEntry, StartingEntry, ClosedEntry):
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
    tags: Sentences = Field([], description="Labels by which --tag chooses tasks.")
    files: Files | None = Field(None, description="Starting files. [] is an empty workspace.")
    expectations: Annotated[list[ExpectationEntry], BeforeValidator(listed)] = Field(
        [], description="Sentences that a good answer meets. Only the judge sees them."
    )
    assertions: AssertionsEntry | None = None
    verify: VerifyEntry | None = None
    solution: SolutionEntry | None = None
    environment: EnvironmentEntry | None = Field(None, description="In place of the suite's.")
    network: bool = Field(False, description="The answer may reach the allowed hosts.")
    not_honoured: Sentences = Field(
        [], description="Checks or set-up that the task lacks here. Each is a blind spot."
    )


class TasksFile(CounterpartsEntry, StartingEntry):
    """A skilleval suite."""

    tasks: list[TaskEntry] = Field(min_length=1, max_length=MAX_TASKS)
    environment: EnvironmentEntry | None = None
    left_out: Sentences = Field([], description="Tasks that it lacks. Each is a blind spot.")
    unreviewed: bool = Field(False, description="Marks a model's draft. Remove it once read.")


def json_schema() -> dict[str, Any]:
    schema = TasksFile.model_json_schema()
    schema["$defs"]["TaskEntry"]["oneOf"] = [{"required": ["prompt"]}, {"required": ["turns"]}]
    for name in (
        "FileEntry",
        "VerifyEntry",
        "SolutionEntry",
        "ExpectationEntry",
        "RepositoryEntry",
        "UserEntry",
        "CommandReplyEntry",
        "ToolReplyEntry",
    ):
        schema["$defs"][name] = {"anyOf": [{"type": "string"}, schema["$defs"][name]]}
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **schema, "title": "tasks.yaml"}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
