"""A mock is served to a real client as an MCP server, by the official SDK."""

import io
import json
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from evals.evidence.calls import tidy
from evals.formats.limits import MB
from evals.runners.counterparts.services import ServiceCall
from judges.counterparts import MockReply, MockServer

MESSAGE_CHARACTERS = 4 * MB


class _BoundedLines(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return super().readline(MESSAGE_CHARACTERS)


def serve(
    name: str,
    mock: MockServer,
    reply_to: Callable[[ServiceCall], MockReply],
    connection: socket.socket,
) -> None:
    """Serve one client until it hangs up."""

    async def list_tools(context: Any, request: Any) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool, description=each.description, input_schema=json.loads(each.input_schema)
            )
            for tool, each in sorted(mock.tools.items())
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        reply = MockReply(text="There is no such tool.", exit_code=1)
        if request.name in mock.tools:
            arguments = tidy(json.dumps(request.arguments or {}))
            call = ServiceCall(service=name, tool=request.name, arguments=arguments)
            # This holds up the server, and so its calls are answered in the order that they came.
            reply = reply_to(call)
        content = types.TextContent(type="text", text=reply.text)
        return types.CallToolResult(content=[content], is_error=bool(reply.exit_code))

    server = Server(name, version="1", on_list_tools=list_tools, on_call_tool=call_tool)
    # The sandbox may end in the middle of a message.
    with suppress(ExceptionGroup):
        anyio.run(_run, server, connection)


async def _run(server: Server[Any], connection: socket.socket) -> None:
    with (
        _BoundedLines(connection.makefile("rb"), encoding="utf-8", errors="replace") as incoming,
        connection.makefile("w", encoding="utf-8") as outgoing,
    ):
        transport = stdio_server(anyio.wrap_file(incoming), anyio.wrap_file(outgoing))
        async with transport as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
