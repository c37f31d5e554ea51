"""A client runs on one prompt, while its step makes the calls that it asks for."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from queue import Empty
from typing import Literal, NamedTuple

from evals.clients.event_log import EventLog
from evals.clients.gateway.api import RefusedError
from evals.clients.gateway.server import Exchange, Gateway
from evals.clients.interface import CLIENT_PATH, GATEWAY_PORT
from evals.clients.setup import ClientSetup
from evals.clients.slots import client_slot
from evals.providers.errors import ProviderError
from evals.providers.messages import Relayed, Request
from evals.providers.registry import name_of
from evals.runners.caller import ModelCaller
from evals.runners.limits import Limits
from evals.workspace.folders import HOME_PATH, SKILLS_PATH
from evals.workspace.interface import Hosting, Outlet, Workspace
from evals.workspace.processes import CommandResult
from judges.values import printable

SECONDS_BETWEEN_LOOKS = 2
QUOTED_CHARACTERS = 300


class Interruption(NamedTuple):
    """The gateway ended the client for this reason, which is no fault."""

    stop: Literal["finished", "cut-off", "refused"]
    # This names the limit, in words.
    limit_met: str = ""
    # A reply that ends the client is not passed on, so its text is not among the events.
    text: str | None = None


@dataclass
class Session:
    setup: ClientSetup
    limits: Limits
    # This holds the model, its output limit and its effort.
    first: Request
    caller: ModelCaller
    # This is shown each request before it is bought, and says whether enough has been seen.
    has_seen_enough: Callable[[Request], bool]
    calls: int = 0

    def run(self, prompt: str, workspace: Workspace) -> tuple[EventLog, Interruption | None]:
        """A fault that the gateway or the client saw is raised, so that it is never scored."""
        gateway = Gateway(self.setup.client.api, self.first.model, self.first.max_tokens)
        with client_slot(self.caller.wait), self._hosted(prompt, workspace, gateway) as hosted:
            interruption = self._serve(gateway)
        result = hosted.result()
        if result.limit_met and self.calls:
            interruption = Interruption("cut-off", result.limit_met)
        log = self._log_of(result.output, is_whole=not interruption)
        if log.faults:
            raise self._fault("reported an error", log.faults[0])
        if result.exit_code and not interruption:
            raise self._fault(f"ended with exit code {result.exit_code}", result.errors)
        if not (self.calls or (interruption and interruption.stop == "finished")):
            raise self._fault("never called its model", log.text or result.errors)
        if not (interruption or log.has_finished):
            raise self.unreadable("none says that it has finished")
        return log, interruption

    def unreadable(self, why: str) -> ProviderError:
        return self._fault("printed events that skilleval cannot read", why)

    @contextmanager
    def _hosted(
        self, prompt: str, workspace: Workspace, gateway: Gateway
    ) -> Iterator[Future[CommandResult]]:
        client, installation = self.setup.client, self.setup.installation(workspace.spec.sandbox)
        model = name_of(self.first.model)
        words = [installation.program, *client.arguments(model, self.first.effort)]
        hosting = Hosting(
            environment=client.environment(model, self.first.max_tokens),
            read_only={
                CLIENT_PATH: installation.source,
                f"{HOME_PATH}/{client.skills_folder}": workspace.skills,
            },
            standard_input=prompt.encode(),
            outlet=Outlet(GATEWAY_PORT, gateway.take),
            stop=threading.Event(),
        )
        for home in (HOME_PATH, "~", "$HOME", "${HOME}"):
            workspace.skill_aliases[f"{home}/{client.skills_folder}"] = SKILLS_PATH
        hosted: Future[CommandResult] = Future()

        def host() -> None:
            try:
                hosted.set_result(workspace.host(words, hosting))
            except Exception as error:
                hosted.set_exception(error)
            gateway.arrivals.put(None)

        # It is a daemon, as its step's own thread is, so that the process can always exit.
        thread = threading.Thread(target=host, daemon=True)
        thread.start()
        try:
            yield hosted
        finally:
            hosting.stop.set()
            thread.join()
            gateway.closed.set()

    def _serve(self, gateway: Gateway) -> Interruption | None:
        """Only the time between calls counts, as that is the time in tools."""
        seconds_left = self.limits.max_seconds
        while seconds_left > 0:
            start = time.monotonic()
            try:
                arrival = gateway.arrivals.get(timeout=min(seconds_left, SECONDS_BETWEEN_LOOKS))
            except Empty:
                seconds_left -= time.monotonic() - start
                self.caller.wait(0)
                continue
            seconds_left -= time.monotonic() - start
            if arrival is None:
                return None
            if isinstance(arrival, RefusedError):
                raise ProviderError(f"the gateway refused a request that {printable(str(arrival))}")
            if interruption := self._pass_on(arrival):
                return interruption
        return Interruption("cut-off", f"{self.limits.max_seconds:g} seconds")

    def _pass_on(self, exchange: Exchange) -> Interruption | None:
        if self.has_seen_enough(exchange.request.record):
            return Interruption("finished")
        if self.calls >= self.limits.max_turns:
            return Interruption("cut-off", f"{self.calls} turns")
        reply = self.caller.relay(exchange.request)
        self.calls += 1
        if reply.stop == "refused":
            return Interruption("refused", text=reply.text)
        if reply.stop == "cut-off" and self._has_our_limit(exchange.request):
            return Interruption(
                "cut-off", f"{self.first.max_tokens:,} tokens in a reply", reply.text
            )
        exchange.reply.set_result(reply.echo)
        return None

    def _has_our_limit(self, request: Relayed) -> bool:
        """A client that sets a lower one expects to meet it, as when it counts a text's tokens."""
        return request.record.max_tokens == self.first.max_tokens

    def _log_of(self, output: bytes, *, is_whole: bool) -> EventLog:
        *lines, unfinished = output.split(b"\n")
        log = EventLog()
        for number, line in enumerate([*lines, unfinished] if is_whole else lines, 1):
            try:
                if line.strip():
                    self.setup.client.note(json.loads(line), log)
            except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
                raise self.unreadable(f"line {number}, {type(error).__name__} {error}") from error
        return log

    def _fault(self, what: str, detail: str) -> ProviderError:
        quoted = " ".join(printable(detail).split())[-QUOTED_CHARACTERS:]
        return ProviderError(f"{self.setup} {what}{quoted and ': '}{quoted}")
