"""What every runner offers, and what it is made from."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from evals.clients.setup import ClientSetup
from evals.evidence.answer import Answered
from evals.formats.skills.plugin_parts import PartKind
from evals.formats.skills.skill import Skill
from evals.providers.messages import Request, Usage
from evals.runners.arm import Arm
from evals.runners.caller import FileReader, ModelCaller
from evals.runners.checker import WorkChecker
from evals.runners.counterparts.scene import Scene
from evals.runners.counterparts.simulator import Simulator, SimulatorSetup
from evals.runners.limits import Limits
from evals.runners.staging import Staging
from evals.workspace.spec import Sandbox
from judges.pairs import Side
from judges.tasks import Task
from judges.values import Text, TextSet, Value


@dataclass(frozen=True)
class RunnerInputs:
    """A runner is made from these when a run is planned."""

    skills: Mapping[Side, Sequence[Skill]]
    # These are the tasks that it will answer.
    tasks: Sequence[Task]
    suite_files: Mapping[str, bytes]
    model: str
    sandbox: Sandbox = field(default_factory=Sandbox)
    limits: Limits = field(default_factory=Limits)
    allowed_commands: tuple[str, ...] = ()
    # Some providers refuse tools, or drop them without a word.
    model_takes_tools: bool = True
    # A run that is answered by a real client has this.
    client: ClientSetup | None = None
    # Otherwise an arm's first skill is the one that is measured, and the rest are chained.
    measures_every_skill: bool = False
    staging: Staging = field(default_factory=Staging)
    # The run stores these, by digest.
    kept_files: dict[str, bytes] = field(default_factory=dict)

    def keep(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Have the run store these files, and give the digest of each."""
        manifest = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        self.kept_files.update({digest: files[path] for path, digest in manifest.items()})
        return manifest

    def keep_suite_files(self, paths: Iterable[str]) -> dict[str, str]:
        return self.keep({path: self.suite_files[path] for path in sorted(paths)})


@dataclass(frozen=True)
class Assignment:
    """One arm is to answer one task."""

    task: Task
    side: Side
    first: Request
    caller: ModelCaller
    read_files: FileReader
    # A task that checks files or commands, or has hidden tests, has one.
    checker: WorkChecker | None = None
    simulator: SimulatorSetup | None = None
    # The baseline has answered, and its replies are this arm's for as long as its requests are.
    follows_the_baseline: bool = False

    def caller_under(self, key_of: Callable[[Side], str]) -> ModelCaller:
        """`key_of` stands for those inputs of an arm that its requests do not show."""
        if self.follows_the_baseline:
            return self.caller.following(key_of(self.side), key_of(Side.BASELINE))
        return self.caller.with_extra_key(key_of(self.side))

    def new_scene(self) -> Scene:
        if self.simulator is None:
            return Scene(self.task)
        return Scene(self.task, Simulator(self.simulator, self.caller.for_the_simulator()))


class Runner(Value):
    """A runner is stored in its run's plan, so the run keeps its prompts."""

    name: str
    task_ids: TextSet
    arms: dict[Side, Arm]
    # A migration sets this where today's code cannot go on as the run began.
    why_retired: Text = ""

    # Such a runner gives a task its starting files, and cannot do without tools.
    has_a_workspace: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        """Make the runner of a new run, with today's prompts."""

    @abstractmethod
    def first_request(self, task: Task, side: Side, max_tokens: int) -> Request: ...

    @abstractmethod
    def answer(self, assignment: Assignment) -> Answered:
        """Give the answer, with the checks on its work."""

    @property
    def description(self) -> str:
        """A report adds this to the model's name, as in "answered by M as an agent"."""
        return ""

    @property
    def arms_are_alike(self) -> bool:
        arms = (self.arms[side] for side in Side)
        baseline, candidate = ((a.model, a.system, a.templates, a.files, a.servers) for a in arms)
        return baseline == candidate

    def with_baseline_model(self, model: str) -> Self:
        baseline = self.arms[Side.BASELINE].model_copy(update={"model": model})
        return self.model_copy(update={"arms": self.arms | {Side.BASELINE: baseline}})

    def as_given_to(self, side: Side, task: Task) -> Task:
        """An arm gets no mock that stands in for a server of the other arm's plugin."""
        if not (lacking := self.arms[side.other].servers - self.arms[side].servers):
            return task
        own = {name: each for name, each in task.mocks.mcp.items() if name not in lacking}
        return task.model_copy(update={"mocks": task.mocks.model_copy(update={"mcp": own})})

    @property
    def installs(self) -> Collection[PartKind]:
        """The parts of a plugin that reach its model. A mock stands in for a server."""
        return (PartKind.SKILL, PartKind.COMMAND, PartKind.SERVER)

    @property
    def pastes_files(self) -> bool:
        """Whether a skill's files reach the model only in its prompt."""
        return False

    @property
    def may_run_commands(self) -> bool:
        return False

    def expected_turns(self, side: Side, reply_tokens: int) -> list[Usage]:
        """Estimate an answer's calls: what each adds to the first request, and what it writes."""
        return [Usage(output_tokens=reply_tokens)]

    def setup(self) -> dict[str, object]:
        """Give what must be equal, besides the skill, for two runs to be like for like."""
        return {"name": self.name, "is_retired": bool(self.why_retired)}

    def warnings(self) -> Iterator[str]:
        """Give what someone should know before paying. The report repeats it."""
        return iter(())

    def notes(self) -> Iterator[str]:
        """Give what only the report needs to say."""
        return iter(())
