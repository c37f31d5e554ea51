"""Everything that a run will do, settled before the first call."""

import hashlib
import json
import random
from enum import StrEnum
from functools import cached_property

from evals.plans.options import OptionError, Options
from evals.providers.errors import FatalError
from evals.providers.messages import Message, Request
from evals.providers.registry import check_ready, provider_of
from evals.runners import chat, drafting, triggering
from evals.runners.agent import loop
from evals.runners.answers import Answer
from evals.runners.prompts import Arm
from evals.runners.rules import Rules
from judges import pairwise, rubric
from judges.questions import Question
from judges.scores import ASSERTIONS, GRADED, PAIRWISE, Scale
from judges.tasks import Task
from judges.values import Text, Value


class Side(StrEnum):
    BASELINE = "baseline"
    CANDIDATE = "candidate"

    @property
    def other(self) -> "Side":
        return Side.BASELINE if self is Side.CANDIDATE else Side.CANDIDATE


class Kind(StrEnum):
    COMPARISON = "comparison"
    # These two judge answers that exist already: labelled ones, or new ones against old ones.
    JUDGE_CHECK = "judge-check"
    REMATCH = "rematch"
    # These two have no judge and no score.
    TRIGGERS = "triggers"
    DRAFT = "draft"


class Agents(Value):
    """What the agent needs, for the tasks that it answers. Files are known by their digests."""

    task_ids: frozenset[Text]
    rules: Rules
    arms: dict[Side, Arm]
    skill_files: dict[Side, dict[str, str]]
    suite_files: dict[str, str]

    def starting_files(self, task: Task) -> dict[str, str]:
        return {name: self.suite_files[path] for name, path in task.files.items()}


class Plan(Value):
    kind: Kind = Kind.COMPARISON
    # The skill that it is about, if any.
    subject: Text = ""
    options: Options
    model: str
    judge: str | None = None
    is_graded: bool = False
    max_tokens: int
    arms: dict[Side, Arm]
    tasks: tuple[Task, ...]
    notes: tuple[Text, ...] = ()

    agents: Agents | None = None
    # The candidate's instructions, which a judge needs to grade adherence.
    skill_text: Text = ""
    # By task: answers that exist already, and what is known to be right.
    given: tuple[dict[Side, Answer], ...] = ()
    expected_signs: tuple[int, ...] = ()
    offer: triggering.TriggerSetup | None = None
    brief: drafting.DraftSpec | None = None

    @property
    def scale(self) -> Scale:
        return GRADED if self.is_graded else PAIRWISE if self.judge else ASSERTIONS

    @property
    def is_scored(self) -> bool:
        return self.kind not in (Kind.TRIGGERS, Kind.DRAFT)

    @cached_property
    def arms_are_alike(self) -> bool:
        """Then any difference between their answers is chance, and not worth a call."""
        return self.kind is Kind.COMPARISON and all(map(self.arms_are_alike_on, self.tasks))

    def arms_are_alike_on(self, task: Task) -> bool:
        if agents := self.agents_for(task):
            given = [(agents.arms[side].system, agents.skill_files[side]) for side in Side]
            return given[0] == given[1]
        return len({arm.system for arm in self.arms.values()}) < len(self.arms)

    @property
    def models(self) -> dict[str, str]:
        """The models that will be called, by the option that names each."""
        named = {"model": None if self.given else self.model, "judge_model": self.judge}
        return {} if self.arms_are_alike else {k: model for k, model in named.items() if model}

    @cached_property
    def inputs(self) -> str:
        """The hash of all that determines the calls of a round."""
        content = self.model_dump(mode="json", exclude={"options", "notes"})
        if self.agents:
            content["agents"]["task_ids"].sort()
        addresses = [provider_of(model).address() for model in self.models.values()]
        return hashlib.sha256(json.dumps([content, addresses], sort_keys=True).encode()).hexdigest()

    @cached_property
    def places(self) -> dict[int, int]:
        """Each task's place in the seeded order of work, by its index."""
        order = list(range(len(self.tasks)))
        random.Random(self.options.seed).shuffle(order)
        return {index: place for place, index in enumerate(order)}

    @property
    def answered_sides(self) -> list[Side]:
        return [side for side in Side if side in self.arms]

    def label_of(self, side: Side) -> str:
        """What the reader of a report knows that side's answer as."""
        labels = {
            Kind.JUDGE_CHECK: ("outputA", "outputB"),
            Kind.REMATCH: ("the old answer", "the new answer"),
        }.get(self.kind)
        return labels[side is Side.CANDIDATE] if labels else f"the {side}"

    def judged_sides(self, task_index: int, round_number: int) -> list[Side]:
        """A pair's judgements, each known by the side whose answer is graded, or shown first."""
        if self.judge is None:
            return []
        if self.is_graded or self.options.judge_orders == "both":
            return list(Side)
        # Alternating balances the sides within each round and within each task.
        return [list(Side)[(self.places[task_index] + round_number) % 2]]

    def agents_for(self, task: Task) -> Agents | None:
        return self.agents if self.agents and task.id in self.agents.task_ids else None

    def answer_request(self, task: Task, side: Side) -> Request:
        """For an agent, that of its first turn."""
        if agents := self.agents_for(task):
            return loop.request(task, agents.arms[side], self.model, self.max_tokens, agents.rules)
        request = chat.request(task, self.arms[side], self.model, self.max_tokens)
        if self.offer:
            return request.model_copy(update={"tools": (triggering.LOAD_SKILL,)})
        if self.brief:
            return request.model_copy(update={"reply_schema": self.brief.reply_schema})
        return request

    def question(self, task: Task, first: str, second: str) -> Question:
        """A graded question shows the first answer alone."""
        if self.is_graded:
            return rubric.question(task, first, self.skill_text)
        return pairwise.question(task, first, second)

    def judge_request(self, question: Question) -> Request:
        assert self.judge is not None
        return Request(
            model=self.judge,
            system=question.instructions,
            messages=(Message(role="user", text=question.material),),
            max_tokens=provider_of(self.judge).default_max_tokens,
            reply_schema=question.reply_schema,
        )

    def check_ready(self) -> None:
        """Refuse now what would fail on the first call, such as a missing key."""
        for field, model in self.models.items():
            try:
                check_ready(model)
            except FatalError as error:
                raise OptionError(field, str(error)) from error
