"""A client runs on one task, while its step makes the calls that it asks for."""

import json
import posixpath
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from queue import Empty
from typing import Literal, NamedTuple

from evals.clients.event_log import EventLog
from evals.clients.gateway.api import Api, RefusedError
from evals.clients.gateway.server import Exchange, Gateway
from evals.clients.interface import CLIENT_PATH, GATEWAY_PORT, INPUT_CHANNEL
from evals.clients.setup import ClientSetup
from evals.clients.slots import client_slot
from evals.providers.errors import FatalError, ProviderError
from evals.providers.messages import Relayed, Request
from evals.providers.registry import name_of, provider_of
from evals.runners.caller import ModelCaller
from evals.runners.clients.installing import Destinations
from evals.runners.clients.user_input import UserInput
from evals.runners.counterparts.relay import Relay, server_command
from evals.runners.counterparts.scene import Scene
from evals.runners.limits import Limits
from evals.workspace.folders import SKILLS_PATH
from evals.workspace.interface import Hosting, Outlet, Workspace
from evals.workspace.processes import OUR_PROGRAMS_FIRST, CommandResult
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
    scene: Scene
    destinations: Destinations = field(default_factory=Destinations)
    calls: int = 0
    _log: EventLog = field(default_factory=EventLog)
    _input: UserInput = field(default_factory=UserInput)
    # This is the start of a line of events whose end has not come yet.
    _unread: bytes = b""
    _lines_read: int = 0
    # The user has no more to say. The client is then ended, as it would wait for its own jobs.
    _is_over: bool = False
    # A skill that a prompt invokes may set an effort of its own.
    _checks_the_effort: bool = False

    def run(self, prompt: str, workspace: Workspace) -> tuple[EventLog, Interruption | None]:
        """A fault that the gateway or the client saw is raised, so that it is never scored."""
        gateway = Gateway(self._api, self.first.model, self.first.max_tokens)
        self._checks_the_effort = self.setup.client.as_plain_text(prompt) == prompt
        with (
            client_slot(self.caller.wait),
            self._connected(workspace, gateway),
            self._hosted(prompt, workspace, gateway) as hosted,
        ):
            interruption = self._serve(gateway)
        result, log = hosted.result(), self._log
        if result.limit_met and self.calls:
            interruption = Interruption("cut-off", result.limit_met)
        was_ended = bool(interruption or self._is_over)
        *lines, unfinished = result.output.split(b"\n")
        for line in (lines if was_ended else [*lines, unfinished])[self._lines_read :]:
            self._note(line)
        if log.is_cut_off and not interruption:
            interruption, was_ended = Interruption("cut-off", self._output_limit), True
        self.scene.has_asked_in_vain |= log.has_asked_in_passing and not self.scene.task.user
        if log.faults:
            raise self._fault("reported an error", log.faults[0])
        if result.exit_code and not was_ended:
            raise self._fault(f"ended with exit code {result.exit_code}", result.errors)
        if not (self.calls or (interruption and interruption.stop == "finished")):
            raise self._fault("never called its model", log.text or result.errors)
        if not (interruption or log.has_finished):
            raise self.unreadable("none says that it has finished")
        return log, interruption

    def unreadable(self, why: str) -> ProviderError:
        return self._fault("printed events that skilleval cannot read", why)

    @property
    def _provider(self) -> str:
        return provider_of(self.first.model).name

    @property
    def _api(self) -> Api:
        return self.setup.client.apis[self._provider]

    @property
    def _output_limit(self) -> str:
        return f"{self.first.max_tokens:,} tokens in a reply"

    @contextmanager
    def _connected(self, workspace: Workspace, gateway: Gateway) -> Iterator[None]:
        task = self.scene.task
        with closing(Relay(self.scene, gateway.arrivals.put)) as relay, closing(self._input):
            if task.user or task.mocks:
                bridge = relay.bridge(with_servers=True)
                channels = {**bridge.channels, INPUT_CHANNEL: self._input.serve}
                workspace.connect(bridge._replace(channels=channels) if task.user else bridge)
            yield

    @contextmanager
    def _hosted(
        self, prompt: str, workspace: Workspace, gateway: Gateway
    ) -> Iterator[Future[CommandResult]]:
        client, installation = self.setup.client, self.setup.installation(workspace.spec.sandbox)
        model = name_of(self.first.model)
        words = [installation.program, *client.arguments(model, self.first.effort)]
        if servers := self.destinations.prepare_plugins(
            workspace, sorted(self.scene.task.mocks.mcp)
        ):
            words += client.with_servers({name: server_command(name) for name in servers})
        if self.destinations.plugins:
            words += client.with_plugins(self.destinations.plugin_paths)
        skills = self.destinations.skills_in(workspace)
        if has_a_user := bool(self.scene.task.user):
            words = client.conversing(words)
            self._input.send(client.user_message(prompt, self._log))
        # A client may start login shells, for which an image's own profile sets the PATH anew.
        (profile := workspace.home / "profile").write_text(OUR_PROGRAMS_FIRST)
        profile.chmod(0o644)
        skills_folder = f"{workspace.hosted_home}/{client.skills_folder}"
        hosting = Hosting(
            environment=client.environment(self._provider, model, self.first.max_tokens),
            read_only={
                CLIENT_PATH: installation.source,
                f"{workspace.hosted_home}/.profile": profile,
                **{
                    f"{skills_folder}/{name}": workspace.skills / folder
                    for name, folder in skills.items()
                },
            },
            standard_input=b"" if has_a_user else prompt.encode(),
            outlet=Outlet(GATEWAY_PORT, gateway.take),
            stop=threading.Event(),
            on_output=lambda output: gateway.arrivals.put(partial(self._read, output)),
            own_folders={client.folder_variable: posixpath.dirname(skills_folder)},
        )
        for home in (workspace.hosted_home, "~", "$HOME", "${HOME}"):
            place = f"{home}/{client.skills_folder}"
            own = {f"{place}/{name}": f"{SKILLS_PATH}/{path}" for name, path in skills.items()}
            workspace.skill_aliases |= own | {place: SKILLS_PATH}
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
        while not self._is_over:
            if seconds_left <= 0:
                return Interruption("cut-off", f"{self.limits.max_seconds:g} seconds")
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
            if not isinstance(arrival, Exchange):
                arrival()
            elif interruption := self._pass_on(arrival):
                return interruption
            if self.scene.limit_met:
                return Interruption("cut-off", self.scene.limit_met)
        return None

    def _pass_on(self, exchange: Exchange) -> Interruption | None:
        self.setup.client.note_request(exchange.request.record, self._log)
        if self.has_seen_enough(exchange.request.record):
            return Interruption("finished")
        if self.calls >= self.limits.max_turns:
            return Interruption("cut-off", f"{self.calls} turns")
        self._require_the_effort(exchange.request)
        reply = self.caller.relay(exchange.request)
        self.calls += 1
        if reply.stop == "refused":
            return Interruption("refused", text=reply.text)
        if reply.stop == "cut-off" and not self.setup.client.goes_on_after_a_cut:
            return Interruption("cut-off", self._output_limit, reply.text)
        exchange.reply.set_result(reply.echo)
        return None

    def _require_the_effort(self, request: Relayed) -> None:
        """A client silently drops or lowers a level that it takes its model to lack."""
        # A hook may ask a model something before the work begins, and offers it no tools.
        if not (self._checks_the_effort and self.first.effort and request.record.tools):
            return
        self._checks_the_effort = False
        if self._api.effort_of(request.body) != self.first.effort:
            raise FatalError(
                f"{self.setup} does not ask {name_of(self.first.model)} for the reasoning effort "
                f"'{self.first.effort}'. Start a new run with another, or leave the effort unset."
            )

    def _read(self, output: bytes) -> None:
        *lines, self._unread = (self._unread + output).split(b"\n")
        for line in lines:
            self._note(line)
            if self.scene.task.user:
                self._take_the_users_turn()

    def _note(self, line: bytes) -> None:
        self._lines_read += 1
        try:
            if line.strip():
                self.setup.client.note(json.loads(line), self._log)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            why = f"line {self._lines_read}, {type(error).__name__} {error}"
            raise self.unreadable(why) from error
        self.scene.position = len(self._log.actions)

    def _take_the_users_turn(self) -> None:
        client, log = self.setup.client, self._log
        while log.acknowledgements:
            self._input.send(log.acknowledgements.pop(0))
        while log.questions:
            question = log.questions.pop(0)
            self._input.send(question.reply(self.scene.answer_to(question.text)))
        if log.faults or log.is_cut_off:
            self._is_over = True
        elif log.is_idle:
            log.is_idle = False
            if not log.text or (reply := self.scene.reply_to(log.text)) is None:
                self._is_over = True
            else:
                self._input.send(client.user_message(client.as_plain_text(reply), log))
                log.hear(reply)

    def _fault(self, what: str, detail: str) -> ProviderError:
        quoted = " ".join(printable(detail).split())[-QUOTED_CHARACTERS:]
        return ProviderError(f"{self.setup} {what}{quoted and ': '}{quoted}")
