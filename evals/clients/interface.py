"""What skilleval needs to know about a real client."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from evals.clients.event_log import EventLog
from evals.clients.gateway.api import Api
from evals.formats.skills.instructions import SETTINGS_FOLDER, with_imports
from evals.formats.skills.plugin_parts import PartKind
from evals.providers.messages import Effort, Json, Request
from evals.workspace.surroundings import OUTLET_PORT

# In the sandbox, a client finds itself and the gateway here.
CLIENT_PATH = "/opt/client"
GATEWAY_PORT = OUTLET_PORT
GATEWAY_ADDRESS = f"http://127.0.0.1:{GATEWAY_PORT}"
INPUT_CHANNEL = "input"
# A client insists on a key. The gateway ignores this one.
NO_KEY = "no-key-is-kept-in-the-sandbox"
# The gateway has limits of its own, and may wait out a rate limit, so a client never gives up.
PATIENCE_MILLISECONDS = 24 * 3600 * 1000


class Client(ABC):
    # `--runner` takes the name, and people read the title.
    name: ClassVar[str]
    title: ClassVar[str]
    command: ClassVar[str]
    npm_package: ClassVar[str]
    # This finds the real program among the packages of that scope.
    native_program: ClassVar[str]
    # It takes the models of these providers, each through its API. The first is the usual one.
    apis: ClassVar[Mapping[str, Api]]
    # It would take these for no effort at all.
    ignored_efforts: ClassVar[tuple[Effort, ...]] = ()
    # After a reply at the output limit, it asks its model for the rest.
    goes_on_after_a_cut: ClassVar[bool] = False
    # It looks for a user's skills in this folder of its home.
    skills_folder: ClassVar[str]
    # This variable names the folder of its own files, and it finds the `skills` there too.
    folder_variable: ClassVar[str]
    # It reads the first of these groups of which a project has a file.
    instruction_files: ClassVar[tuple[tuple[str, ...], ...]]
    # It follows their imports, and reads those of a folder below once it works there.
    reads_more_instructions: ClassVar[bool] = False
    # It takes these parts of a plugin.
    installs: ClassVar[Collection[PartKind]]
    # An estimate assumes that its own prompt and tools come to this.
    prompt_tokens: ClassVar[int]
    # The report of every run in this client includes these notes.
    notes: ClassVar[tuple[str, ...]] = ()

    def installed_folder(self, program: Path) -> Path:
        """Give what the sandbox must see for the program to work."""
        return program

    @abstractmethod
    def arguments(self, model: str, effort: Effort | None) -> list[str]:
        """Have it answer its standard input, without a question, and print events as JSON."""

    @abstractmethod
    def with_servers(self, servers: Mapping[str, Sequence[str]]) -> list[str]:
        """Give the arguments that add these MCP servers, each of which has its command."""

    def with_plugins(self, folders: Sequence[str]) -> list[str]:
        """Give the arguments that load these. With none, their skills are installed one by one."""
        return []

    def why_unread(self, main: str, read: Callable[[str], bytes | None]) -> str:
        """Say why it would not read this instruction file here. A link reads as an import."""
        folder, name = posixpath.split(main)
        if self.reads_more_instructions and posixpath.basename(folder) == SETTINGS_FOLDER:
            folder, name = posixpath.dirname(folder), f"{SETTINGS_FOLDER}/{name}"
        if folder and not self.reads_more_instructions:
            return f"{self.title} reads no instruction file below the folder that it starts in"
        for group in self.instruction_files:
            if name in group:
                return ""
            for other in filter(read, (posixpath.join(folder, each) for each in group)):
                if self.reads_more_instructions and main in with_imports(other, read):
                    return ""
                return f"{self.title} reads the project's {other} in place of {main}"
        return f"{self.title} does not read {name}"

    @abstractmethod
    def conversing(self, words: Sequence[str]) -> list[str]:
        """Change its whole command, so that it takes the user's messages from INPUT_CHANNEL."""

    @abstractmethod
    def user_message(self, text: str, log: EventLog) -> bytes:
        """Write a message for that channel."""

    @abstractmethod
    def environment(self, provider: str, model: str, max_tokens: int) -> dict[str, str]:
        """Have it call the gateway as it would call that provider, with no credentials."""

    @abstractmethod
    def invoking(self, skill: str, prompt: str) -> str:
        """Write a prompt as a person does to call a skill by its name."""

    def as_plain_text(self, prompt: str) -> str:
        """Keep it from taking a prompt for one of its own commands."""
        return prompt

    def note_request(self, request: Request, log: EventLog) -> None:  # noqa: B027
        """Add to the log what its events leave out, and only its requests show."""

    @abstractmethod
    def note(self, event: Json, log: EventLog) -> None:
        """Add an event to the log. One of an unexpected shape raises LookupError or TypeError."""
