"""What a transcript holds, whichever client wrote it."""

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Said:
    role: Literal["user", "assistant"]
    text: str
    # The user began by calling this skill or command, and the text is what followed.
    invoked: str = ""
    has_images: bool = False


@dataclass(frozen=True)
class Ran:
    command: str
    output: str = ""
    # It is None for a command that was refused or stopped, or went on in the background.
    exit_code: int | None = None


@dataclass(frozen=True)
class Called:
    """This is a call that an MCP server answered."""

    server: str
    tool: str
    arguments: Json
    reply: str
    is_error: bool


@dataclass(frozen=True)
class Read:
    path: str
    text: str


@dataclass(frozen=True)
class Noted:
    """This is any other step, in a few words."""

    text: str


Event = Said | Ran | Called | Read | Noted


@dataclass
class Session:
    client: str
    file: str
    # A subagent's transcript has the id of the session that started it.
    id: str = ""
    is_a_subagents: bool = False
    folder: str = ""
    commit: str = ""
    remote: str = ""
    had_uncommitted_changes: bool = False
    events: list[Event] = field(default_factory=list)
    # The client put these before its model: skills, instruction files and reminders.
    instructions: list[str] = field(default_factory=list)
    # The client filled these into such texts, though they are the user's or the model's words.
    filled_in: list[str] = field(default_factory=list)
    # These are MCP tools' descriptions and schemas, by server and tool.
    tools: dict[tuple[str, str], tuple[str, Json]] = field(default_factory=dict)

    @property
    def request(self) -> Said | None:
        said = (each for each in self.events if isinstance(each, Said) and each.role == "user")
        return next(said, None)


def text_of(content: object) -> str:
    """Give a message's or a result's text, which may come in blocks."""
    if isinstance(content, list):
        texts = (each.get("text") for each in content if isinstance(each, dict))
        return "\n".join(each for each in texts if isinstance(each, str))
    return content if isinstance(content, str) else ""


def has_images(content: object) -> bool:
    blocks = content if isinstance(content, list) else ()
    return any(isinstance(each, dict) and "image" in str(each.get("type")) for each in blocks)
