"""The plan of a comparison: each task's runner answers for both arms, and a scorer compares."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evals.documents import hashed_form
from evals.kinds.comparison import foreseen_blind_spots as foreseen
from evals.kinds.comparison import observed_blind_spots as observed
from evals.kinds.comparison import task_checks
from evals.kinds.comparison.changed_files import ChangedFile
from evals.kinds.comparison.gate import gate_of, warnings_about_the_gate
from evals.kinds.comparison.grades import grades_of
from evals.plans.blind_spots import BlindSpot, named
from evals.plans.estimate import input_tokens
from evals.plans.plan import ExpectedCall, StepContext, purpose_of
from evals.plans.results import GateResult, RunRecords, StepKind
from evals.plans.scored_plan import ScoredPlan, scorer_from_version_1
from evals.plans.scores import Scores, TaskResult
from evals.providers.errors import ProviderError
from evals.providers.messages import Request
from evals.runners.agent.runner import AgentRunner
from evals.runners.answers import Answer
from evals.runners.checking.checker import WorkChecker
from evals.runners.clients.runner import ClientRunner
from evals.runners.clients.setup import ClientSetup
from evals.runners.environments import Images
from evals.runners.interface import FileReader, Runner
from evals.runners.prompts import Arm
from evals.runners.rules import Rules
from evals.runners.table import AnyRunner
from judges import broken_tasks
from judges.assertions import Check, check_loading
from judges.pairs import Side
from judges.statistics import Effect
from judges.stopping import Stop, StoppingRule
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
    # No answer can clear these.
    known_blind_spots: tuple[BlindSpot, ...] = ()
    # Each of these is a blind spot until an answer has used it.
    files_to_exercise: tuple[ChangedFile, ...] = ()
    # A run has one if any of its tasks checks files or commands, or has hidden tests.
    checker: WorkChecker | None = None
    # A run has these if any of its work is done in containers.
    images: Images | None = None

    kind = "comparison"
    upgrades = (_from_version_1,)

    @property
    def arms(self) -> dict[Side, Arm]:
        return self.runners[0].arms

    @property
    def used_runners(self) -> list[Runner]:
        return [runner for runner in self.runners if runner.task_ids]

    @property
    def client(self) -> ClientSetup | None:
        return next((each.client for each in self.runners if isinstance(each, ClientRunner)), None)

    @property
    def needs_containers(self) -> bool:
        return self.images is not None

    def prepare(self, read_files: FileReader, say: Callable[[str], None]) -> None:
        if self.images and not self.arms_are_alike:
            self.images.prepare(self.tasks, read_files, say)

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
        return super().answered_by + "".join(
            dict.fromkeys(runner.description for runner in self.used_runners)
        )

    def first_request(self, task: Task, side: Side) -> Request:
        request = self.runner_for(task).first_request(task, side, self.model, self.max_tokens)
        return request.model_copy(update={"effort": self.options.effort})

    def purpose(self, kind: StepKind, task: Task) -> str:
        if kind is StepKind.ANSWER:
            return purpose_of(self.runner_for(task).name, self.options.effort)
        return super().purpose(kind, task)

    def answer(self, step: StepContext) -> Answer:
        task = self.tasks[step.task_index]
        # An answer that could not be scored is not worth buying.
        if task.verify and self.checker and (why := self.checker.why_tests_cannot_run(task)):
            raise ProviderError(f"its hidden tests cannot run, so it was not asked for. {why}")
        first = self.first_request(task, step.side)
        return self.runner_for(task).answer(task, step.side, first, step.caller, step.read_files)

    def checks(self, step: StepContext, answer: Answer) -> tuple[Check, ...]:
        task = self.tasks[step.task_index]
        return (
            *super().checks(step, answer),
            *(self.checker.checks(task, answer, step.read_files) if self.checker else ()),
            *check_loading(
                task.assertions,
                has_a_skill=bool(self.arms[step.side].skill_names),
                has_loaded=answer.activity.loaded_the_skill if answer.activity else None,
            ),
        )

    def assess(self, tasks: Sequence[TaskResult], rounds: int) -> Assessment:
        if self.arms_are_alike:
            return Assessment(Verdict.NO_EFFECT, scored=0, unscored=0, effect=Effect(0, 0, 0))
        return super().assess(tasks, rounds)

    def gate(self, scores: Scores) -> GateResult:
        return gate_of(scores, grades_of(self, scores).values(), self.options)

    def stopping_rule(self, *, is_blind: bool) -> StoppingRule:
        return StoppingRule(self.method.effect, self.scale, self.options.gate, is_blind)

    def why_stop(self, records: RunRecords) -> Stop | None:
        scores = self.scores(records.pairs, records.rounds)
        found = scores.assessment
        if found.verdict is Verdict.INCOMPLETE or found.sample is None:
            return Stop.INCOMPLETE
        is_blind = self.method.looks_for_blind_spots and any(self._lasting_blind_spots(scores))
        rule = self.stopping_rule(is_blind=is_blind)
        return rule.why_stop(found.sample, records.rounds, self.options.max_rounds)

    @property
    def most_extra_pairs(self) -> int:
        buys_any = self.options.is_auto and self.method.looks_for_blind_spots
        return broken_tasks.most_extra_pairs(len(self.tasks)) if buys_any else 0

    def extra_pairs(self, records: RunRecords) -> list[int]:
        if not self.most_extra_pairs:
            return []
        return task_checks.extra_pairs(super().final_scores(records))

    def final_scores(self, records: RunRecords) -> Scores:
        scores = super().final_scores(records)
        if not self.method.looks_for_blind_spots:
            return scores
        found = [
            *self._lasting_blind_spots(scores),
            *observed.of_unlike_models(records.served_models(), self.model),
            *self._gaps_in_the_sample(scores),
        ]
        return scores.with_findings(found, task_checks.broken(scores))

    def foreseen_blind_spots(self) -> list[BlindSpot]:
        return list(self.known_blind_spots)

    def why_no_sandbox(self) -> str:
        agents = (each for each in self.used_runners if isinstance(each, AgentRunner))
        rules = [each.rules for each in agents if each.may_run_commands]
        rules += [self.checker.rules] if self.checker and self.runs_hidden_tests else []
        return next((each.sandbox.why_unavailable() for each in rules if not each.image), "")

    def blind_spots_without_a_sandbox(self, why: str) -> list[BlindSpot]:
        if self.arms_are_alike:
            return []
        return list(foreseen.of_a_missing_sandbox(self.tasks, self.used_runners, why))

    def _lasting_blind_spots(self, scores: Scores) -> Iterator[BlindSpot]:
        """More rounds would clear none of these."""
        activities = observed.activities_of(scores)
        yield from self.known_blind_spots
        yield from observed.of_cut_offs(scores, self.max_tokens)
        yield from observed.of_blanks(scores)
        yield from observed.of_commands(activities)
        yield from observed.of_hidden_tests(scores)
        # With no judge, a task that checks the work has said what matters in it.
        unchecked = [each for each in scores.tasks if self.judge or not each.task.checks_work]
        yield from observed.of_outputs(observed.activities_of(replace(scores, tasks=unchecked)))
        by_actions = [each for each in scores.tasks if self.judge or each.task.checks_commands]
        yield from observed.of_subagents(observed.activities_of(replace(scores, tasks=by_actions)))

    def _gaps_in_the_sample(self, scores: Scores) -> Iterator[BlindSpot]:
        if scores.verdict is Verdict.INCOMPLETE:
            return
        activities = observed.activities_of(scores)
        files = self.files_to_exercise
        is_new = not self.arms[Side.BASELINE].skill_names
        if is_new and scores.verdict is Verdict.HELPS:
            # The parts that no task needed cannot undo what the others were shown to do.
            ran_a_script = bool(activities[Side.CANDIDATE].scripts_run)
            files = tuple(file for file in files if file.is_script and not ran_a_script)
        if not is_new and self.arms[Side.BASELINE].system != self.arms[Side.CANDIDATE].system:
            yield from observed.of_an_unloaded_edit(activities)
        yield from observed.of_failed_scripts(activities)
        yield from observed.of_files(files, activities)
        yield from observed.of_unscored_tasks(scores)
        suspects = task_checks.undecided(scores, was_followed_up=self.options.is_auto)
        yield from observed.of_suspects(suspects, self._how_to_decide_a_task)

    @property
    def _how_to_decide_a_task(self) -> str:
        if not self.options.is_auto:
            return "Use --runs auto, which buys extra pairs for such a task."
        more = "Raise --max-cost" if self.options.max_cost else "Add rounds"
        return f"Read its answers. {more} to have it decided."

    def expected_calls(self) -> Iterator[ExpectedCall]:
        if self.arms_are_alike:
            return
        reply = min(EXPECTED_ANSWER_TOKENS, self.max_tokens)
        for index, task in enumerate(self.tasks):
            purpose = self.purpose(StepKind.ANSWER, task)
            for side in Side:
                opening = input_tokens(self.first_request(task, side))
                turns = self.runner_for(task).expected_turns(side, reply)
                for turn in turns:
                    usage = turn.model_copy(update={"input_tokens": opening + turn.input_tokens})
                    yield ExpectedCall(self.model, usage, self.max_tokens, purpose)
            # About half of what an agent writes ends up in its answer.
            written = sum(turn.output_tokens for turn in turns)
            yield from self.expected_judgements(index, (written + reply) // 2)

    def warnings(self) -> Iterator[str]:
        if self.arms_are_alike:
            return
        yield from warnings_about_the_gate(self.options, len(self.tasks), self.scale)
        yield from dict.fromkeys(each for runner in self.used_runners for each in runner.warnings())
        if ids := [
            task.id for task in self.tasks if task.machine and task.machine.tests_have_network
        ]:
            yield f"The tests of {named(ids)} have a network, and may run what an answer wrote."

    def stays_within(self, rules: Rules) -> bool:
        if self.checker and not self.checker.rules.is_confined_like(rules):
            return False
        return all(runner.stays_within(rules) for runner in self.runners)

    @property
    def runs_hidden_tests(self) -> bool:
        return any(task.verify for task in self.tasks)

    def own_inputs(self) -> Mapping[str, object]:
        inputs = dict(super().own_inputs())
        for runner in self.runners:
            # Each environment has a runner of its own, and all of one kind have the same key.
            for key, value in runner.hashed_inputs().items():
                inputs[key] = [inputs[key], value] if key in inputs else value
        return inputs | ({"checker": hashed_form(self.checker)} if self.checker else {})
