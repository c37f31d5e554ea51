"""Programs in a sandbox reach a task's mocks through scripts that hold none of their replies.

A call arrives on a thread of its own, and is answered on the step's, which alone may ask a model.
"""

import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import SimpleQueue

from evals.formats.limits import MB
from evals.runners.counterparts.scene import Scene
from evals.runners.counterparts.services import UNAVAILABLE, ServiceCall
from evals.workspace.interface import Bridge
from evals.workspace.network.router import Taker
from evals.workspace.surroundings import opening_channel
from judges.counterparts import MockReply

Errand = Callable[[], None]

CALL_BYTES = 4 * MB
SECONDS_BETWEEN_LOOKS = 0.5
# It sends its name, its arguments and its input, each ended by a NUL, after their number. Input
# that was not asked for may belong to a loop around the command, or never end.
_COMMAND = f"""#!/usr/bin/env bash
given=()
for word; do
  case $word in - | *=- | *@- | /dev/stdin) given=("$(command -p head -c {MB})"); break ;; esac
done
{opening_channel("command")}\
printf '%s\\0' $(($# + ${{#given[@]}})) "${{0##*/}}" "$@" "${{given[@]}}" >&3
read -r code stream <&3 || exit
command -p cat <&3 >&"$stream"
exit "$code"
"""


def server_command(name: str) -> list[str]:
    """Give what a client starts as an MCP server. It only carries the messages to and fro."""
    carrying = "command -p cat <&3 & command -p cat >&3; kill $!"
    return ["bash", "-c", opening_channel(f"mcp/{name}") + carrying]


class Relay:
    def __init__(self, scene: Scene, post: Callable[[Errand], None] | None = None) -> None:
        """`post` hands an errand to the step's thread. Without it, they wait for `attend`."""
        self._scene = scene
        self._errands: SimpleQueue[Errand] = SimpleQueue()
        self._post = post or self._errands.put
        self._connections: set[socket.socket] = set()
        self._closed = threading.Event()

    def bridge(self, *, with_servers: bool) -> Bridge:
        mocks = self._scene.task.mocks
        channels: dict[str, Taker] = {"command": self._serve_a_command} if mocks.commands else {}
        if with_servers and mocks.mcp:
            # The SDK takes a second to load, which most runs need not wait for.
            from evals.runners.counterparts.mcp_server import serve

            for name, server in mocks.mcp.items():
                channels[f"mcp/{name}"] = partial(serve, name, server, self._reply_to)
        return Bridge(
            programs=dict.fromkeys(mocks.commands, _COMMAND.encode()),
            channels={name: partial(self._keeping, take) for name, take in channels.items()},
            attend=self._do_errands,
        )

    def close(self) -> None:
        self._closed.set()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _keeping(self, take: Taker, connection: socket.socket) -> None:
        self._connections.add(connection)
        with connection, suppress(OSError):
            take(connection)
        self._connections.discard(connection)

    def _do_errands(self) -> None:
        for _ in range(self._errands.qsize()):
            self._errands.get()()

    def _reply_to(self, call: ServiceCall) -> MockReply:
        reply: Future[MockReply] = Future()
        self._post(lambda: reply.set_result(self._scene.call(call)))
        while not self._closed.is_set():
            with suppress(TimeoutError):
                return reply.result(SECONDS_BETWEEN_LOOKS)
        return UNAVAILABLE

    def _serve_a_command(self, connection: socket.socket) -> None:
        name, *words = _words_from(connection)
        if name not in self._scene.task.mocks.commands:
            return
        reply = self._reply_to(ServiceCall(service=name, arguments=" ".join(words)))
        stream = 2 if reply is UNAVAILABLE else 1
        text = reply.text if reply.text.endswith("\n") or not reply.text else f"{reply.text}\n"
        connection.sendall(f"{reply.exit_code} {stream}\n{text}".encode())


def _words_from(connection: socket.socket) -> list[str]:
    received = b""
    while len(received) < CALL_BYTES and (more := connection.recv(CALL_BYTES)):
        received += more
        count, *words = received.decode(errors="replace").split("\0")
        if str(len(words) - 2) == count:
            return words[:-1]
    raise ConnectionResetError
