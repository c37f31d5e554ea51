"""A plan is everything that a run will do, settled and stored before the first call.

Each kind of run is a subclass, in its own folder of `evals.kinds`. The engine knows only this
interface.
"""

import random
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

from evals.clients.setup import ClientSetup
from evals.documents import Stored, hashed_form, stable_hash
from evals.formats.skills.skill import Skill
from evals.plans.blind_spots import BlindSpot
from evals.plans.options import JUDGE_TUNING, OptionError, Options
from evals.plans.permissions import Permission
from evals.plans.requirements import Requirements
from evals.plans.results import RunRecords, RunResult, StepKind
from evals.providers.errors import FatalError
from evals.providers.messages import Effort, Reply, Usage
from evals.providers.registry import check_effort, check_ready, provider_of
from evals.runners.caller import FileReader, ModelCaller, Reading
from judges.pairs import Outcome, Side
from judges.questions import CutOffError, UnusableReplyError
from judges.stopping import Stop
from judges.tasks import Task, Turn
from judges.values import Text, Value

# The app fills this as it starts, so that a stored plan is read as its own kind.
PLAN_TYPES: dict[str, type["Plan"]] = {}

# The simulator's calls are made for an answer, and are told from its own by this purpose.
SIMULATING = "simulator/"
# Besides the two sides, these parties make calls.
JUDGE = "judge"
SIMULATOR = "simulator"

_EFFORT_FIELDS = {"model": "effort", "baseline_model": "effort", "judge_model": "judge_effort"}


class PairRecords(Protocol):
    def results(self, kind: StepKind, shape: type[Stored]) -> dict[Side, Stored]:
        """Give what the pair's finished steps of one kind have stored."""


@dataclass(frozen=True)
class StepContext:
    """The engine hands this to a plan for each step that it is to perform."""

    kind: StepKind
    # The step is about this side's answer, or shows it first.
    side: Side
    task_index: int
    pair: PairRecords
    caller: ModelCaller
    read_files: FileReader
    read_skill: Callable[[], Skill]


class Part(NamedTuple):
    """This is one party's calls for one task, by which an estimate finds their like on record."""

    task_index: int
    # A party is a side, JUDGE or SIMULATOR.
    party: str
    # Parts with equal inputs make the same requests, so the later one reuses the replies.
    inputs: str
    has_a_skill: bool = False
    # This stands for the edited files, where the calls are made only if the edit is reached.
    edit: str = ""


class ExpectedCall(NamedTuple):
    model: str
    usage: Usage
    max_tokens: int
    # See `Plan.purpose`.
    purpose: str
    part: Part | None = None


class Plan(Value):
    # This names the skill that the run is about, if any.
    subject: Text = ""
    options: Options
    model: str
    # A run that asks for no answer has no limit on one.
    max_tokens: int = 0
    # The run has one pair for each of these in each round.
    tasks: tuple[Task, ...]
    notes: tuple[Text, ...] = ()
    # A partial run was asked to leave so many of its suite's tasks out.
    tasks_left_out: int = 0

    # Records and reports know the kind by this name.
    kind: ClassVar[str]
    # A repeat of such a run takes the same replies however old they are, and so finds the same.
    keeps_its_sample: ClassVar[bool] = False

    @abstractmethod
    def perform(self, step: StepContext) -> Value:
        """Do one step, and give what is to be stored as its result."""

    @abstractmethod
    def expected_calls(self) -> Iterator[ExpectedCall]:
        """Give the calls that one round is likely to make."""

    @abstractmethod
    def result(self, records: RunRecords) -> RunResult:
        """Decide how the run ends, once all its steps are closed."""

    @abstractmethod
    def own_inputs(self) -> Mapping[str, object]:
        """Give what determines this kind's calls, beyond the fields that every plan has."""

    def purpose(self, kind: StepKind, task: Task) -> str:
        """Name the sort of call. One model's replies for one purpose are of a similar length."""
        return purpose_of(self.kind, self.options.effort)

    @property
    def judge(self) -> str | None:
        return None

    @property
    def baseline_model(self) -> str:
        """The model that answers for the baseline, if that is another than the candidate's."""
        return "" if self.model_of(Side.BASELINE) == self.model else self.model_of(Side.BASELINE)

    @property
    def has_a_rival(self) -> bool:
        """Whether the baseline is another version or another model, and not just no skill."""
        return False

    @property
    def models(self) -> dict[str, str]:
        """The models that will be called, by the option that names each."""
        return {"model": self.model}

    def model_of(self, side: Side) -> str:
        """Give the model that answers for this side."""
        return self.model

    @property
    def requirements(self) -> Requirements:
        return Requirements()

    @property
    def client(self) -> ClientSetup | None:
        return self.requirements.client

    def prepare(self, read_files: FileReader, say: Callable[[str], None]) -> None:
        """Make ready what its answers need on this machine, or raise FatalError."""

    @property
    def first_rounds(self) -> int:
        return self.options.first_rounds

    @property
    def counts_for_status(self) -> bool:
        """Whether such a run, from a main branch, bears on its skill's line in the portfolio."""
        return False

    @property
    def why_retired(self) -> str:
        """Say why today's code cannot answer as this run began, if it cannot."""
        return ""

    @property
    def takes_more_rounds(self) -> bool:
        return False

    @property
    def answered_sides(self) -> list[Side]:
        return [Side.CANDIDATE]

    def judged_sides(self, task_index: int, round_number: int) -> list[Side]:
        return []

    def follows_the_baseline(self, task: Task) -> bool:
        """Say whether the candidate waits for the baseline, to take its replies while it can."""
        return False

    def needless_judgements(self, pair: PairRecords) -> Collection[Side]:
        """Give those that the pair's two answers have made so."""
        return ()

    def arms_are_alike_on(self, task: Task) -> bool:
        """Say whether both sides send the same requests, which must then be separate draws."""
        return False

    def outcome(self, task_index: int, pair: PairRecords) -> Outcome | None:
        """Score a pair whose steps have all succeeded, if this kind scores at all."""
        return None

    def why_stop(self, records: RunRecords) -> Stop | None:
        """Say why a run with automatic rounds should end now. None asks for another round."""
        return Stop.ROUND_LIMIT

    def extra_pairs(self, records: RunRecords) -> list[int]:
        """Give the task index of each pair to buy next, once the automatic rounds have ended."""
        return []

    @property
    def most_extra_pairs(self) -> int:
        return 0

    def foreseen_blind_spots(self) -> Sequence[BlindSpot]:
        """Give those that are known before any call."""
        return ()

    def blind_spots_without_a_sandbox(self, why: str) -> Sequence[BlindSpot]:
        return ()

    def warnings(self) -> Iterator[str]:
        """Give what someone should know before paying for it."""
        return iter(())

    def wanted_permissions(self) -> Iterator[Permission]:
        """Give what it can start without, and is likely to be refused as it goes."""
        return iter(())

    def check_ready(self) -> None:
        """Refuse now what would fail on the first call, such as a missing key."""
        for field, model in self.models.items():
            try:
                check_ready(model)
            except FatalError as error:
                raise OptionError(field, str(error)) from error
            if (effort_field := _EFFORT_FIELDS.get(field)) is None:
                continue
            try:
                check_effort(model, getattr(self.options, effort_field))
            except FatalError as error:
                raise OptionError(effort_field, str(error)) from error

    def hashed_inputs(self) -> dict[str, Any]:
        return {
            **self.options.model_dump(include={"effort", *JUDGE_TUNING}, exclude_none=True),
            "kind": self.kind,
            "subject": self.subject,
            "model": self.model,
            "max_tokens": self.max_tokens,
            "tasks": [hashed_form(task) for task in self.tasks],
            **self.own_inputs(),
        }

    def input_hash(self) -> str:
        """Hash all that determines the calls of a round. Equal hashes mean a repeated run."""
        addresses = [provider_of(model).address() for model in self.models.values()]
        return stable_hash([self.hashed_inputs(), addresses])

    @cached_property
    def places(self) -> dict[int, int]:
        """Each task's place in the seeded order of work, by its index."""
        order = list(range(len(self.tasks)))
        random.Random(self.options.seed).shuffle(order)
        return {index: place for place, index in enumerate(order)}


def purpose_of(work: str, effort: Effort | None) -> str:
    return f"{work}/{effort or ''}"


def whole_reply(read: Callable[[str], Reading]) -> Callable[[Reply], Reading]:
    """Make a reader of text refuse a reply that did not finish."""

    def read_if_finished(reply: Reply) -> Reading:
        # What there is may be a verdict that the judge was only quoting.
        if reply.stop == "cut-off":
            raise CutOffError("it was cut off")
        if reply.stop != "finished":
            raise UnusableReplyError("it refused")
        return read(reply.text)

    return read_if_finished


def one_turn_task(task_id: str, prompt: str) -> Task:
    return Task(id=task_id, turns=(Turn(role="user", content=prompt),))
