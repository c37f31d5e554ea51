"""The shape of `user` and `mocks` in a tasks.yaml."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from evals.formats.limits import MAX_USER_TURNS
from evals.formats.syntax.document import as_json
from evals.formats.syntax.fields import ClosedEntry, Count, Entry, Sentences, Words, one_or_more
from judges.counterparts import USUAL_USER_TURNS
from judges.values import Text


def _structure_as_json(raw: Any) -> Any:
    return as_json(raw) if isinstance(raw, dict | list) else raw


_TextOrStructure = Annotated[Text, BeforeValidator(_structure_as_json)]


class UserEntry(ClosedEntry):
    """A user who answers. Give `knows` or `replies`."""

    knows: Words | None = Field(None, description="What a simulated user tells when asked.")
    max_turns: Annotated[Count, Field(ge=1, le=MAX_USER_TURNS)] = Field(
        USUAL_USER_TURNS, description="The most replies that a simulated user gives."
    )
    replies: Annotated[
        Sentences,
        Field(max_length=MAX_USER_TURNS),
        WithJsonSchema({"type": ["array", "string"]}),
    ] = Field([], description="Fixed replies, which are all sent, in order.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_brief(cls, raw: Any) -> Any:
        return {"knows": raw} if isinstance(raw, str) else raw


class _ReplyEntry(ClosedEntry):
    match: Annotated[Text, WithJsonSchema({"type": ["string", "number"]})] = Field(
        "", description="A pattern to find in the arguments. Default: any call."
    )
    text: Annotated[_TextOrStructure, WithJsonSchema({})] = Field(
        "", description="The reply. A list or a mapping is sent as JSON."
    )
    once: bool = Field(False, description="It serves one call, and is then passed over.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_text(cls, raw: Any) -> Any:
        return {"text": raw} if isinstance(raw, str) else raw


class CommandReplyEntry(_ReplyEntry):
    """What a mock command prints."""

    exit_code: Annotated[Count, Field(le=255)] = 0


class ToolReplyEntry(_ReplyEntry):
    """What a mock tool returns."""

    error: bool = Field(False, description="The call fails, with `text` as its message.")


class CommandEntry(ClosedEntry):
    """A mock command. Give `replies`, `about` or both."""

    about: Text = Field("", description="Its state, from which the simulator answers the rest.")
    replies: Annotated[list[CommandReplyEntry], BeforeValidator(one_or_more)] = []


class ToolEntry(ClosedEntry):
    """One tool of a mock server."""

    description: Text = Field("", description="What the model is told of it.")
    input_schema: Annotated[_TextOrStructure, WithJsonSchema({"type": "object"})] = Field(
        "", description="The JSON Schema of its arguments."
    )
    replies: Annotated[list[ToolReplyEntry], BeforeValidator(one_or_more)] = []


class ServerEntry(ClosedEntry):
    """A mock MCP server. Give `tools`, `tools_file` or both."""

    about: Text = Field("", description="Its state, from which the simulator answers the rest.")
    tools_file: Words | None = Field(None, description="The real server's tools/list, as JSON.")
    tools: dict[str, ToolEntry | None] = {}


class MocksEntry(ClosedEntry):
    """Services that respond."""

    commands: dict[str, CommandEntry] = Field({}, description="Programs on the PATH, by name.")
    mcp: dict[str, ServerEntry] = Field({}, description="MCP servers, by name.")


class CounterpartsEntry(Entry):
    """These may stand at the top, or in a task."""

    user: UserEntry | None = None
    mocks: MocksEntry | None = None
