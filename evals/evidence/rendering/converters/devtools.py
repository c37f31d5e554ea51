"""Chromium is driven over the DevTools protocol, on a pair of pipes."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from evals.evidence.rendering.converters.parts import OurLimitError

Message = dict[str, Any]
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--user-data-dir=/tmp/profile",
    # It is in our sandbox, which forbids the namespaces that its own would need.
    "--no-sandbox",
    "--no-zygote",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    # Each process counts against the sandbox's limits on memory and threads.
    "--disable-site-isolation-trials",
    "--in-process-gpu",
    "--no-startup-window",
    "--enable-features=NetworkServiceInProcess2",
    "--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    # With these, a picture keeps no trace of the frames before it.
    "--disable-partial-raster",
    "--disable-threaded-animation",
    "--enable-unsafe-swiftshader",
    "--hide-scrollbars",
    "--mute-audio",
)


class RefusedError(Exception):
    """Chromium did not carry out a command, as when the page has just gone to another."""


class Browser:
    """It ends with the sandbox."""

    def __init__(self, program: str, on_event: Callable[[Message], None]) -> None:
        (its_input, commands), (replies, its_output) = os.pipe(), os.pipe()
        # Chromium expects them as 3 and 4, which either of them may be now.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
        actions = [
            *((os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends, 3)),
            *((os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_WRONLY, 0) for number in (1, 2)),
        ]
        os.posix_spawn(program, [program, *_FLAGS], os.environ, file_actions=actions)
        for end in (its_input, its_output, *ends):
            os.close(end)
        self._commands = os.fdopen(commands, "wb")
        self._messages = _messages(replies)
        self._numbers = count(1)
        self._on_event = on_event

    def send(self, method: str, session: str = "", **params: object) -> int:
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params}
        self._commands.write(
            json.dumps(message | ({"sessionId": session} if session else {})).encode()
        )
        self._commands.write(b"\0")
        self._commands.flush()
        return number

    def ask(self, method: str, session: str = "", **params: object) -> Message:
        number = self.send(method, session, **params)
        for message in self._messages:
            if "method" in message:
                self._on_event(message)
            elif message["id"] == number:
                if "error" in message:
                    raise RefusedError(message["error"]["message"])
                return dict(message["result"])
        raise OurLimitError("Chromium ended unasked")


def _messages(pipe: int) -> Iterator[Message]:
    rest = b""
    while chunk := os.read(pipe, 1 << 20):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from map(json.loads, whole)
