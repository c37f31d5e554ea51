"""A task's counterparts are who an answer deals with: a user, and services that are mocked."""

import re

from judges.values import Text, Value

USUAL_USER_TURNS = 6
MCP_PREFIX = "mcp__"
# No provider takes a longer name for a tool.
LONGEST_TOOL_NAME = 64


class User(Value):
    """A user either has a brief, from which the simulator plays them, or fixed replies."""

    knows: Text = ""
    # A simulated user replies at most this often.
    max_turns: int = USUAL_USER_TURNS
    replies: tuple[Text, ...] = ()


class MockReply(Value):
    # This pattern is looked for in a call's arguments. An empty one matches any call.
    match: Text = ""
    text: Text = ""
    # A tool's reply is an error unless this is 0.
    exit_code: int = 0
    once: bool = False


class MockCommand(Value):
    # With this, the simulator answers the calls that no reply matches.
    about: Text = ""
    replies: tuple[MockReply, ...] = ()


class MockTool(Value):
    description: Text = ""
    # It is kept as JSON text, since a database may sort an object's keys.
    input_schema: Text = '{"type": "object"}'
    replies: tuple[MockReply, ...] = ()


class MockServer(Value):
    about: Text = ""
    tools: dict[Text, MockTool] = {}


class Mocks(Value):
    commands: dict[Text, MockCommand] = {}
    mcp: dict[Text, MockServer] = {}

    def __bool__(self) -> bool:
        return bool(self.commands or self.mcp)

    @property
    def names(self) -> list[str]:
        return sorted([*self.commands, *self.mcp])

    @property
    def tools_by_name(self) -> dict[str, tuple[str, str]]:
        """Each server and tool, by the name that a model knows."""
        tools = ((server, tool) for server, each in self.mcp.items() for tool in each.tools)
        return {tool_name(*each): each for each in sorted(tools)}

    @property
    def simulated(self) -> list[str]:
        """The commands and servers for which the simulator answers."""
        commands = [name for name, each in self.commands.items() if each.about]
        return commands + [name for name, each in self.mcp.items() if each.about]


def tool_name(server: str, tool: str) -> str:
    """Give the name by which a model knows a server's tool, as the real clients write it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{MCP_PREFIX}{server}__{tool}")
