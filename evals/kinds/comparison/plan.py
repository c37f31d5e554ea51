"""The plan of a comparison: each task's runner answers for both arms, and a scorer compares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evals.kinds.comparison.gate import gate_of, warnings_about_the_gate
from evals.kinds.comparison.grades import grades_of
from evals.plans.estimate import input_tokens
from evals.plans.plan import ExpectedCall, StepContext
from evals.plans.results import GateResult, RunRecords
from evals.plans.scored_plan import ScoredPlan, scorer_from_version_1
from evals.plans.scores import Scores, TaskResult
from evals.providers.messages import Request, Usage
from evals.runners.answers import Answer
from evals.runners.interface import Runner
from evals.runners.prompts import Arm
from evals.runners.rules import Rules
from evals.runners.table import AnyRunner
from judges.pairs import Side
from judges.statistics import Effect
from judges.stopping import Stop
from judges.tasks import Task
from judges.verdicts import Assessment, Verdict

EXPECTED_ANSWER_TOKENS = 800


def _from_version_1(plan: dict[str, Any]) -> dict[str, Any]:
    agent = plan["agents"]
    agent_ids = agent["task_ids"] if agent else []
    chat_ids = [task["id"] for task in plan["tasks"] if task["id"] not in agent_ids]
    runners = [{"name": "chat", "task_ids": chat_ids, "arms": plan["arms"]}]
    if agent:
        runners.append({"name": "agent", **agent})
    return plan | {"runners": runners, "scorer": scorer_from_version_1(plan)}


class ComparisonPlan(ScoredPlan):
    # The first is the chat runner, even with no task, as its arms say what each side's skills are.
    runners: tuple[AnyRunner, ...]

    kind = "comparison"
    upgrades = (_from_version_1,)

    @property
    def arms(self) -> dict[Side, Arm]:
        return self.runners[0].arms

    @property
    def used_runners(self) -> list[Runner]:
        return [runner for runner in self.runners if runner.task_ids]

    def runner_for(self, task: Task) -> Runner:
        return next(runner for runner in self.runners if task.id in runner.task_ids)

    @property
    def arms_are_alike(self) -> bool:
        return all(runner.arms_are_alike for runner in self.used_runners)

    def arms_are_alike_on(self, task: Task) -> bool:
        return self.runner_for(task).arms_are_alike

    @property
    def models(self) -> dict[str, str]:
        if self.arms_are_alike:
            return {}
        return {"model": self.model} | ({"judge_model": self.judge} if self.judge else {})

    @property
    def first_rounds(self) -> int:
        return 0 if self.arms_are_alike else self.options.first_rounds

    @property
    def counts_for_status(self) -> bool:
        """Only one skill against none says what that skill is worth."""
        return [len(self.arms[side].skill_names) for side in Side] == [0, 1]

    @property
    def takes_more_rounds(self) -> bool:
        return not self.arms_are_alike

    @property
    def answered_by(self) -> str:
        return super().answered_by + "".join(runner.description for runner in self.used_runners)

    def first_request(self, task: Task, side: Side) -> Request:
        return self.runner_for(task).first_request(task, side, self.model, self.max_tokens)

    def answer(self, step: StepContext) -> Answer:
        task = self.tasks[step.task_index]
        first = self.first_request(task, step.side)
        return self.runner_for(task).answer(task, step.side, first, step.caller, step.read_files)

    def assess(self, tasks: Sequence[TaskResult], rounds: int) -> Assessment:
        if self.arms_are_alike:
            return Assessment(Verdict.NO_EFFECT, scored=0, unscored=0, effect=Effect(0, 0, 0))
        return super().assess(tasks, rounds)

    def gate(self, scores: Scores) -> GateResult:
        return gate_of(scores, grades_of(self, scores).values(), self.options)

    def why_stop(self, records: RunRecords) -> Stop | None:
        found = self.scores(records.pairs, records.rounds).assessment
        if found.verdict is Verdict.INCOMPLETE or found.sample is None:
            return Stop.INCOMPLETE
        gate = self.options.gate
        limit = self.options.max_rounds
        return self.method.why_stop(found.sample, self.scale, gate, records.rounds, limit)

    def expected_calls(self) -> Iterator[ExpectedCall]:
        if self.arms_are_alike:
            return
        reply = min(EXPECTED_ANSWER_TOKENS, self.max_tokens)
        for index, task in enumerate(self.tasks):
            turns = self.runner_for(task).calls_per_answer
            for side in Side:
                opening = input_tokens(self.first_request(task, side))
                for turn in range(turns):
                    usage = Usage(input_tokens=opening + turn * reply, output_tokens=reply)
                    yield ExpectedCall(self.model, usage, self.max_tokens)
            # About half of what an agent writes ends up in its answer.
            yield from self.expected_judgements(index, reply * (turns + 1) // 2)

    def warnings(self) -> Iterator[str]:
        if self.arms_are_alike:
            return
        yield from warnings_about_the_gate(self.options, len(self.tasks), self.scale)
        for runner in self.used_runners:
            yield from runner.warnings()

    def stays_within(self, rules: Rules) -> bool:
        return all(runner.stays_within(rules) for runner in self.runners)

    def own_inputs(self) -> Mapping[str, object]:
        inputs = dict(super().own_inputs())
        for runner in self.runners:
            inputs.update(runner.hashed_inputs())
        return inputs
