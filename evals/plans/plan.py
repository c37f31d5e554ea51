"""Everything that a run will do, settled before the first call."""

import random
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property

from evals.plans.choosing import judge_for, runner_for
from evals.plans.comparison import Comparison
from evals.plans.options import OptionError, Options
from evals.providers.errors import FatalError
from evals.providers.messages import Message, Request
from evals.providers.registry import check_ready, provider_of
from evals.runners import chat
from evals.runners.arms import FILE_BUDGET_CHARACTERS, Arm, arm_with
from judges.questions import Question
from judges.scores import PAIRWISE, Scale
from judges.tasks import Task
from judges.values import Value


class Side(StrEnum):
    BASELINE = "baseline"
    CANDIDATE = "candidate"

    @property
    def other(self) -> "Side":
        return Side.BASELINE if self is Side.CANDIDATE else Side.CANDIDATE


class Plan(Value):
    options: Options
    model: str
    judge: str | None
    max_tokens: int
    arms: dict[Side, Arm]
    tasks: tuple[Task, ...]
    notes: tuple[str, ...]

    @property
    def scale(self) -> Scale:
        return PAIRWISE

    @property
    def models(self) -> list[str]:
        return [self.model, *([self.judge] if self.judge else [])]

    @cached_property
    def places(self) -> dict[int, int]:
        """Each task's place in the seeded order of work, by its index."""
        order = list(range(len(self.tasks)))
        random.Random(self.options.seed).shuffle(order)
        return {index: place for place, index in enumerate(order)}

    def judged_sides(self, task_index: int, round_number: int) -> list[Side]:
        """A pair's judgements, each known by the side whose answer is shown first."""
        if self.judge is None:
            return []
        if self.options.judge_orders == "both":
            return list(Side)
        # Alternating balances the sides within each round and within each task.
        return [list(Side)[(self.places[task_index] + round_number) % 2]]

    def answer_request(self, task: Task, side: Side) -> Request:
        return chat.request(task, self.arms[side], self.model, self.max_tokens)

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
        for field, model in zip(("model", "judge_model"), self.models, strict=False):
            try:
                check_ready(model)
            except FatalError as error:
                raise OptionError(field, str(error)) from error


def make_plan(comparison: Comparison, options: Options) -> Plan:
    model = runner_for(options)
    judge, notes = judge_for(options)
    arms = {
        Side.BASELINE: arm_with([comparison.baseline] if comparison.baseline else []),
        Side.CANDIDATE: arm_with([comparison.candidate]),
    }
    targets = {name for arm in arms.values() for name in arm.skill_names}
    tasks = _targeted(comparison.suite.tasks, {*targets, options.skill_target})
    if judge is None:
        _require_assertions(tasks)
    if left_out := sorted({path for arm in arms.values() for path in arm.files_left_out}):
        notes.append(
            f"Past the budget of {FILE_BUDGET_CHARACTERS:,} characters for a skill's files, and so "
            f"not given to the model: {', '.join(left_out)}."
        )
    if any(provider_of(name).name == "local" for name in (model, judge or model)):
        notes.append(
            "A tiny local model shows the mechanics only. Its verdict says nothing about how the "
            "skill fares on a hosted model."
        )
    return Plan(
        options=options,
        model=model,
        judge=judge,
        max_tokens=options.max_tokens or provider_of(model).default_max_tokens,
        arms=arms,
        tasks=tasks,
        notes=tuple(notes),
    )


def _targeted(tasks: Sequence[Task], targets: set[str | None]) -> tuple[Task, ...]:
    if chosen := tuple(t for t in tasks if t.skill_target is None or t.skill_target in targets):
        return chosen
    named = ", ".join(sorted({str(task.skill_target) for task in tasks}))
    raise OptionError(
        "skill_target",
        f"No task is for this skill: the suite's skillTarget values are {named}. Name one of them "
        "as the skill target, or correct them in the suite.",
    )


def _require_assertions(tasks: Sequence[Task]) -> None:
    if bare := [task.id for task in tasks if not task.assertions.count]:
        more = f" and {len(bare) - 5} more" if len(bare) > 5 else ""
        raise OptionError(
            "judge_provider",
            f"With no judge every task needs assertions, and these have none: "
            f"{', '.join(bare[:5])}{more}. Add some, or choose a judge.",
        )
