"""What every runner offers, and what the engine gives it to work with."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Protocol, Self, TypeVar

from evals.documents import Stored
from evals.formats.skill import Skill
from evals.providers.messages import Relayed, Reply, Request, Usage
from evals.runners.answers import Answer
from evals.runners.prompts import Arm
from evals.runners.rules import Rules
from judges.pairs import Side
from judges.tasks import Task
from judges.values import TextSet, Value

if TYPE_CHECKING:
    from evals.runners.clients.setup import ClientSetup

Reading = TypeVar("Reading")
# This gives the content of stored files, from their paths and digests.
FileReader = Callable[[Mapping[str, str]], dict[str, bytes]]


class ModelCaller(Protocol):
    """All of a step's calls go through one of these, which reuses, meters and stores them."""

    def ask(self, request: Request) -> Reply: ...

    def ask_and_read(self, request: Request, read: Callable[[Reply], Reading]) -> Reading:
        """Ask again for as long as `read` raises UnusableReplyError, up to a limit."""

    def with_extra_key(self, extra_key: str) -> "ModelCaller":
        """Give a caller that reuses only calls made under this key.

        The key stands for inputs that the request itself does not show.
        """

    def saved_tool_results(self, shape: type[Stored]) -> Stored | None:
        """Give the tool results saved with the latest call, if that call was reused."""

    def save_tool_results(self, results: Value) -> None:
        """Keep these with the latest call, so that a replay asks the same next question."""

    def whole_answer(
        self, model: str, key: str, shape: type[Stored], make: Callable[[], Stored]
    ) -> Stored:
        """Give the finished answer that has this key and the caller's, or make and store it."""

    def relay(self, relayed: Relayed) -> Reply:
        """Pass on a real client's request, while a whole answer is being made."""

    def wait(self, seconds: float) -> None:
        """Sleep, and raise if the step is no longer wanted."""


@dataclass(frozen=True)
class RunnerInputs:
    """A runner is made from these when a run is planned."""

    skills: Mapping[Side, Sequence[Skill]]
    # These are the tasks that it will answer.
    tasks: Sequence[Task]
    suite_files: Mapping[str, bytes]
    rules: Rules
    # Some providers refuse tools, or drop them without a word.
    model_takes_tools: bool = True
    # A run that is answered by a real client has this.
    client: "ClientSetup | None" = None
    # Otherwise an arm's first skill is the one that is measured, and the rest are chained.
    measures_every_skill: bool = False
    # The run stores these, by digest.
    kept_files: dict[str, bytes] = field(default_factory=dict)

    def keep(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Have the run store these files, and give the digest of each."""
        manifest = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        self.kept_files.update({digest: files[path] for path, digest in manifest.items()})
        return manifest

    def keep_suite_files(self, paths: Iterable[str]) -> dict[str, str]:
        return self.keep({path: self.suite_files[path] for path in sorted(paths)})


class Runner(Value):
    """A runner is stored in its run's plan, so the run keeps its prompts and its tools."""

    name: str
    task_ids: TextSet
    arms: dict[Side, Arm]
    # The model can read these through a tool. It is empty where they are pasted, or there are none.
    skill_files: dict[Side, dict[str, str]] = {}

    # Such a runner gives a task its starting files, and cannot do without tools.
    has_a_workspace: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        """Make the runner of a new run, with today's prompts and tools."""

    @abstractmethod
    def first_request(self, task: Task, side: Side, model: str, max_tokens: int) -> Request: ...

    @abstractmethod
    def answer(
        self, task: Task, side: Side, first: Request, caller: ModelCaller, read_files: FileReader
    ) -> Answer: ...

    @abstractmethod
    def hashed_inputs(self) -> dict[str, object]:
        """Give all that shapes its calls, under a key of its own, for the hash of the inputs."""

    @property
    def description(self) -> str:
        """A report adds this to the model's name, as in "answered by M as an agent"."""
        return ""

    @property
    def arms_are_alike(self) -> bool:
        baseline, candidate = (
            (self.arms[side].system, self.arms[side].templates, self.skill_files.get(side))
            for side in Side
        )
        return baseline == candidate

    @property
    def may_run_commands(self) -> bool:
        return False

    def expected_turns(self, side: Side, reply_tokens: int) -> list[Usage]:
        """Estimate an answer's calls: what each adds to the first request, and what it writes."""
        return [Usage(output_tokens=reply_tokens)]

    def setup(self) -> dict[str, object]:
        """Give what must be equal, besides the skill, for two runs to be like for like."""
        return {"name": self.name}

    def warnings(self) -> Iterator[str]:
        """Give what someone should know before paying. The report repeats it."""
        return iter(())

    def notes(self) -> Iterator[str]:
        """Give what only the report needs to say."""
        return iter(())

    def stays_within(self, rules: Rules) -> bool:
        """Say whether a server with these rules may run it."""
        return True
