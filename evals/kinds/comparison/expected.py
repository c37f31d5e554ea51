"""The calls that a round of a comparison is assumed to make, until the records say otherwise."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from evals.documents import hashed_form, stable_hash
from evals.plans.estimate import input_tokens
from evals.plans.plan import JUDGE, SIMULATING, SIMULATOR, ExpectedCall, Part
from evals.plans.results import StepKind
from evals.runners.counterparts import estimates
from evals.runners.in_workspace import WorkspaceRunner
from evals.runners.interface import Runner
from judges.pairs import Side
from judges.tasks import Task

if TYPE_CHECKING:
    from evals.kinds.comparison.plan import ComparisonPlan

EXPECTED_ANSWER_TOKENS = 800
# No answer depends on these fields of its task.
_FOR_SCORING = {"assertions", "rubric", "verify", "solution", "tags", "not_honoured"}


def expected_calls(plan: "ComparisonPlan") -> Iterator[ExpectedCall]:
    reply = min(EXPECTED_ANSWER_TOKENS, plan.max_tokens)
    arms = {
        (runner.name, side): _inputs_of_an_arm(plan, runner, side)
        for runner in plan.used_runners
        for side in Side
    }
    choices = plan.options.judge_effort, plan.options.judge_max_tokens, plan.options.judge_orders
    judging = stable_hash([hashed_form(plan.scorer), choices])
    for index, task in enumerate(plan.tasks):
        runner, purpose = plan.runner_for(task), plan.purpose(StepKind.ANSWER, task)
        asked = _inputs_of_a_task(task, runner)
        if plan.simulator and task.needs_the_simulator:
            asked += plan.simulator.model
        inputs = {side: arms[runner.name, side] + asked for side in Side}
        if edit := _edited_files(runner) if plan.follows_the_baseline(task) else "":
            inputs[Side.CANDIDATE] += inputs[Side.BASELINE]
        both = "".join(inputs.values())
        for side in Side:
            has_a_skill, is_candidate = bool(runner.arms[side].skill_names), side is Side.CANDIDATE
            part = Part(index, side, inputs[side], has_a_skill, edit if is_candidate else "")
            opening = input_tokens(plan.first_request(task, side))
            turns = estimates.with_counterparts(runner.expected_turns(side, reply), task)
            for turn in turns:
                usage = turn.model_copy(update={"input_tokens": opening + turn.input_tokens})
                yield ExpectedCall(plan.model_of(side), usage, plan.max_tokens, purpose, part)
            if plan.simulator:
                model, limit = plan.simulator.model, plan.simulator.max_tokens
                part = Part(index, SIMULATOR, both)
                for usage in estimates.simulator_calls(task, reply):
                    yield ExpectedCall(model, usage, limit, SIMULATING, part)
        # About half of what an agent writes ends up in its answer.
        written = sum(turn.output_tokens for turn in turns)
        rubric = stable_hash(task.rubric and hashed_form(task.rubric))
        part = Part(index, JUDGE, both + judging + rubric, edit=edit)
        for call in plan.expected_judgements(index, (written + reply) // 2):
            yield call._replace(part=part)


def _inputs_of_an_arm(plan: "ComparisonPlan", runner: Runner, side: Side) -> str:
    arm = hashed_form(runner.arms[side])
    return stable_hash([arm, runner.setup(), plan.max_tokens, plan.options.effort])


def _inputs_of_a_task(task: Task, runner: Runner) -> str:
    digests = runner.suite_files if isinstance(runner, WorkspaceRunner) else {}
    fields = {name: each for name, each in hashed_form(task).items() if name not in _FOR_SCORING}
    return stable_hash([fields, [digests.get(path) for path in task.files.values()]])


def _edited_files(runner: Runner) -> str:
    before, after = (runner.arms[side].files.items() for side in Side)
    return stable_hash(sorted({path for path, _ in before ^ after}))
