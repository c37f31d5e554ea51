"""The plan of a comparison: each task's runner answers for both arms, and a scorer compares."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from evals.documents import hashed_form
from evals.evidence.answer import Answer, Answered, EndlessError
from evals.evidence.calls import with_denied_calls
from evals.evidence.rendering.pages import with_pages
from evals.evidence.waiting import awaits_a_reply
from evals.kinds.comparison import harbor, task_checks
from evals.kinds.comparison.blind_spots import counterparts, foreseen, observed, parts, unseen_pages
from evals.kinds.comparison.blind_spots.changed_files import ChangedFile
from evals.kinds.comparison.blind_spots.needs import of_unanswered_questions
from evals.kinds.comparison.expected import expected_calls
from evals.kinds.comparison.gate import gate_of, warnings_about_the_gate
from evals.kinds.comparison.grades import grades_of
from evals.kinds.comparison.planning.wanted_programs import programs_in
from evals.plans.blind_spots import BlindSpot, Remedy
from evals.plans.options import AUTO
from evals.plans.permissions import Permission, Rule
from evals.plans.plan import ExpectedCall, PairRecords, StepContext, purpose_of
from evals.plans.requirements import Requirements
from evals.plans.results import GateResult, RunRecords, StepKind
from evals.plans.scored_plan import ScoredPlan
from evals.plans.scores import Scores, TaskResult
from evals.providers.errors import FatalError, ProviderError
from evals.providers.messages import Request
from evals.providers.registry import display_name
from evals.runners.agent.runner import AgentRunner
from evals.runners.arm import Arm
from evals.runners.caller import FileReader
from evals.runners.checker import WorkChecker
from evals.runners.clients.parts import InstalledPart
from evals.runners.clients.runner import ClientRunner
from evals.runners.counterparts.simulator import SimulatorSetup
from evals.runners.images import Images, prepare_default_image
from evals.runners.in_workspace import WorkspaceRunner
from evals.runners.interface import Assignment, Runner
from evals.runners.readiness import Readiness, UnreadyError
from evals.runners.table import AnyRunner
from evals.workspace.opening import why_unavailable
from evals.workspace.starting.recipe import SetupError
from judges import broken_tasks
from judges.assertions import check_loading
from judges.pairs import Activity, Side
from judges.statistics import Effect
from judges.stopping import Stop, StoppingRule
from judges.tasks import Task
from judges.values import TextSet
from judges.verdicts import Assessment, Verdict


class ComparisonPlan(ScoredPlan):
    # The first is the chat runner, even with no task, as its arms say what each side's skills are.
    runners: tuple[AnyRunner, ...]
    # No answer can clear these.
    known_blind_spots: tuple[BlindSpot, ...] = ()
    # Each of these is a blind spot until an answer has used it.
    files_to_exercise: tuple[ChangedFile, ...] = ()
    # A side's skills work through these, and no task supplies them.
    unmet_needs: dict[Side, TextSet] = {}
    # Each of these parts of a plugin is a blind spot until that side has used it.
    parts_to_exercise: dict[Side, TextSet] = {}
    # A run has one if any of its tasks checks files or commands, or has hidden tests.
    checker: WorkChecker | None = None
    # A run has these if any of its work is done in containers.
    images: Images | None = None
    # A run has one if any of its tasks has a simulated user, or a mock with `about`.
    simulator: SimulatorSetup | None = None

    kind = "comparison"

    @property
    def arms(self) -> dict[Side, Arm]:
        return self.runners[0].arms

    @property
    def used_runners(self) -> list[Runner]:
        return [runner for runner in self.runners if runner.task_ids]

    def model_of(self, side: Side) -> str:
        return self.arms[side].model

    @cached_property
    def requirements(self) -> Requirements:
        workers = [each for each in self.runners if isinstance(each, WorkspaceRunner)]
        agents = [each for each in workers if isinstance(each, AgentRunner)]
        on_this_machine = [each for each in agents if not each.sandbox.image]
        has_tests = any(task.verify or task.setup for task in self.tasks)
        checking = [self.checker.sandbox] if self.checker else []
        stagers: list[WorkspaceRunner | WorkChecker | None] = [*workers, self.checker]
        running = [each.sandbox for each in on_this_machine if each.may_run_commands]
        return Requirements(
            client=next((each.client for each in workers if isinstance(each, ClientRunner)), None),
            sandboxes=(*(each.sandbox for each in workers), *checking),
            commands=frozenset(name for each in on_this_machine for name in each.allowed_commands),
            hidden_tests=has_tests,
            hosts=max((each.staging.allowed_hosts for each in stagers if each), default=()),
            commits=frozenset(commit for task in self.tasks for commit in task.commits),
            containers=self.images is not None,
            commands_run_in=next(iter(running + checking * has_tests), None),
        )

    def prepare(self, read_files: FileReader, say: Callable[[str], None]) -> None:
        if self.arms_are_alike:
            return
        if self.images and self.images.needs_the_default_image:
            prepare_default_image(say)
        faults = []
        for task in (each for each in self.tasks if each.id not in self._tasks_tried):
            try:
                self._readiness.require(task, read_files, say)
                if task.is_staged:
                    self._stage(task, read_files, say)
            except SetupError as error:
                faults += [error] if isinstance(error, UnreadyError) else []
                if len(faults) == len(self.tasks):
                    raise FatalError(f"No task can be run. Task {task.id}: {error}") from error
                say(f"Task {task.id} is not run, as {error}")
            self._tasks_tried.add(task.id)

    @cached_property
    def _tasks_tried(self) -> set[str]:
        """Every answer prepares its run first, and need not look at these again."""
        return set()

    @cached_property
    def _readiness(self) -> Readiness:
        return Readiness(self.images, self.checker)

    def _stage(self, task: Task, read_files: FileReader, say: Callable[[str], None]) -> None:
        runner = self.runner_for(task)
        checker = self.checker if task.checks_work else None
        if stager := runner if isinstance(runner, WorkspaceRunner) else checker:
            with stager.staged(task, read_files, say):
                pass

    @property
    def watched_parts(self) -> tuple[InstalledPart, ...]:
        """The candidate's parts whose use a real client shows."""
        clients = (each for each in self.used_runners if isinstance(each, ClientRunner))
        return next(
            (
                tuple(p for p in c.parts.get(Side.CANDIDATE, ()) if p.kind in c.installs)
                for c in clients
            ),
            (),
        )

    def runner_for(self, task: Task) -> Runner:
        return next(runner for runner in self.runners if task.id in runner.task_ids)

    @property
    def arms_are_alike(self) -> bool:
        return all(runner.arms_are_alike for runner in self.used_runners)

    def arms_are_alike_on(self, task: Task) -> bool:
        return self.runner_for(task).arms_are_alike

    def label_of(self, side: Side) -> str:
        old, new = (" + ".join(self.arms[each].skill_names) for each in Side)
        if self.baseline_model:
            return display_name(self.model_of(side))
        if not old:
            return f"the answer {'with' if side is Side.CANDIDATE else 'without'} {new}"
        if old == new:
            return f"the {'new' if side is Side.CANDIDATE else 'old'} version"
        return new if side is Side.CANDIDATE else old

    def follows_the_baseline(self, task: Task) -> bool:
        """Until an edit first reaches the model, both arms send the same requests."""
        baseline, candidate = (self.arms[side].skill_names for side in Side)
        is_an_edit = bool(baseline) and baseline == candidate
        return (
            is_an_edit and len({self.first_request(task, s).model_dump_json() for s in Side}) == 1
        )

    def needless_judgements(self, pair: PairRecords) -> Collection[Side]:
        if not (self.judge and self._may_follow):
            return ()
        is_a_tie = pair.results(StepKind.ANSWER, Answered)[Side.CANDIDATE].is_the_baselines
        return set(Side).difference(self.scorer.sides_judged_in_a_tie) if is_a_tie else ()

    @cached_property
    def _may_follow(self) -> bool:
        return any(map(self.follows_the_baseline, self.tasks))

    @property
    def has_a_rival(self) -> bool:
        return bool(self.arms[Side.BASELINE].skill_names or self.baseline_model)

    @property
    def models(self) -> dict[str, str]:
        if self.arms_are_alike:
            return {}
        simulator = self.simulator and self.simulator.model
        answering = {"model": self.model, "baseline_model": self.baseline_model}
        roles = {**answering, "judge_model": self.judge, "simulator_model": simulator}
        return {role: model for role, model in roles.items() if model}

    @property
    def first_rounds(self) -> int:
        return 0 if self.arms_are_alike else self.options.first_rounds

    @property
    def counts_for_status(self) -> bool:
        """Only one skill against none, on one model, says what that skill is worth."""
        counts = [len(self.arms[side].skill_names) for side in Side]
        return counts == [0, 1] and not (self.baseline_model or self.tasks_left_out)

    @property
    def why_retired(self) -> str:
        return max(runner.why_retired for runner in self.runners)

    @property
    def takes_more_rounds(self) -> bool:
        return not (self.arms_are_alike or self.why_retired)

    @property
    def answered_by(self) -> str:
        who = "those models" if self.baseline_model else super().answered_by
        return who + "".join(dict.fromkeys(runner.description for runner in self.used_runners))

    def first_request(self, task: Task, side: Side) -> Request:
        runner = self.runner_for(task)
        request = runner.first_request(runner.as_given_to(side, task), side, self.max_tokens)
        return request.model_copy(update={"effort": self.options.effort})

    def purpose(self, kind: StepKind, task: Task) -> str:
        if kind is StepKind.ANSWER:
            return purpose_of(self.runner_for(task).name, self.options.effort)
        return super().purpose(kind, task)

    def answer(self, step: StepContext) -> Answered:
        task = self.tasks[step.task_index]
        runner, checker = self.runner_for(task), self.checker if task.checks_work else None
        if runner.why_retired:
            raise ProviderError(runner.why_retired)
        # An answer that could not be scored is not worth buying.
        sandbox = checker.sandbox.inside(task.environment) if checker and task.verify else None
        if sandbox and (why := why_unavailable(sandbox)):
            raise ProviderError(f"its hidden tests cannot run, so it was not asked for. {why}")
        self._readiness.require(task, step.read_files, lambda _: None)
        if task.is_staged and not runner.has_a_workspace:
            self._stage(task, step.read_files, lambda _: None)
        first = self.first_request(task, step.side)
        simulator = self.simulator if task.needs_the_simulator else None
        given = runner.as_given_to(step.side, task)
        follows = step.side is Side.CANDIDATE and self.follows_the_baseline(task)
        found = runner.answer(
            Assignment(
                given, step.side, first, step.caller, step.read_files, checker, simulator, follows
            )
        )
        if limit := found.answer.endless_at:
            raise EndlessError(f"it had not come to an end at the limit of {limit}", found.answer)
        activity = found.answer.activity
        loading = check_loading(
            task.assertions,
            has_a_skill=bool(self.arms[step.side].skill_names),
            has_loaded=activity.loaded_the_skill if activity else None,
        )
        on_text = self.checks_on_text(task, found.answer)
        answer = self._with_pages(found.answer, task, step) if self.judge else found.answer
        if unmet := self.unmet_needs.get(step.side):
            answer = answer.with_activity(unmet_needs=unmet)
        answer = with_denied_calls(answer, task)
        if awaits_a_reply(task, answer, (*on_text, *found.checks)):
            answer = answer.with_activity(awaits_a_reply=True)
        answered = Answered(answer=answer, checks=(*on_text, *found.checks, *loading))
        if follows and step.caller.has_only_followed:
            baseline = step.pair.results(StepKind.ANSWER, Answered).get(Side.BASELINE)
            is_the_same = bool(baseline and answered.has_the_result_of(baseline))
            return answered.model_copy(update={"is_the_baselines": is_the_same})
        return answered

    def _with_pages(self, answer: Answer, task: Task, step: StepContext) -> Answer:
        if isinstance(runner := self.runner_for(task), WorkspaceRunner):
            return with_pages(answer, partial(runner.staged, task, step.read_files))
        return with_pages(answer, None)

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
        if self.why_retired:
            return Stop.ROUND_LIMIT
        is_blind = self.method.looks_for_blind_spots and any(self._lasting_blind_spots(scores))
        rule = self.stopping_rule(is_blind=is_blind)
        return rule.why_end(found, records.rounds, self.options.max_rounds)

    @property
    def most_extra_pairs(self) -> int:
        buys_any = self.options.is_auto and self.method.looks_for_blind_spots
        return broken_tasks.most_extra_pairs(len(self.tasks)) if buys_any else 0

    def extra_pairs(self, records: RunRecords) -> list[int]:
        if not self.most_extra_pairs or self.why_retired:
            return []
        return task_checks.extra_pairs(super().final_scores(records))

    def final_scores(self, records: RunRecords) -> Scores:
        scores = super().final_scores(records)
        if not self.method.looks_for_blind_spots:
            return scores
        served = records.served_models()
        found = [
            *self._lasting_blind_spots(scores),
            *(() if self.baseline_model else observed.of_unlike_models(served, self.model)),
            *self._gaps_in_the_sample(scores),
        ]
        return scores.with_findings(found, task_checks.broken(scores))

    def foreseen_blind_spots(self) -> list[BlindSpot]:
        return list(self.known_blind_spots)

    def blind_spots_without_a_sandbox(self, why: str) -> list[BlindSpot]:
        if self.arms_are_alike:
            return []
        return list(foreseen.of_a_missing_sandbox(self.tasks, self.used_runners, why))

    def _lasting_blind_spots(self, scores: Scores) -> Iterator[BlindSpot]:
        """More rounds would clear none of these."""
        activities = observed.activities_of(scores)
        both = Activity.combined(list(activities.values()))
        yield from self.known_blind_spots
        yield from observed.of_cut_offs(scores, self.max_tokens)
        yield from observed.of_blanks(scores)
        yield from observed.of_commands(activities, self.used_runners)
        yield from observed.of_libraries(activities)
        yield from observed.of_hosts(both)
        yield from observed.of_a_missing_remote(both)
        yield from observed.of_losses_between_commands(both)
        yield from parts.of_failing_parts(both)
        yield from counterparts.of_missing_tools(both)
        yield from counterparts.of_unmatched_calls(scores)
        yield from counterparts.of_endless_answers(scores)
        yield from unseen_pages.of_pages(activities)
        yield from of_unanswered_questions(scores)
        yield from observed.of_a_leak(scores)
        yield from observed.of_hidden_tests(scores)
        yield from observed.of_a_judge_that_cannot_tell(scores)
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
        is_edited = not is_new and len({arm.system for arm in self.arms.values()}) > 1
        if is_edited and not self.watched_parts:
            yield from observed.of_an_unloaded_edit(activities)
        yield from observed.of_failed_scripts(activities)
        yield from observed.of_files(files, activities)
        yield from parts.of_unused_parts(self.parts_to_exercise, activities)
        yield from observed.of_a_loss_at_the_limit(scores, self.max_tokens)
        yield from observed.of_unscored_tasks(scores)
        suspects = task_checks.undecided(scores, was_followed_up=self.options.is_auto)
        yield from observed.of_suspects(suspects, *self._how_to_decide(suspects))

    def _how_to_decide(self, suspects: Sequence[TaskResult]) -> tuple[str, Remedy | None]:
        if any(each.spoilt_pairs for each in suspects):
            return "Read why its pairs went unscored, as the candidate may be the cause.", None
        if any(each.judge_leans_on_length for each in suspects):
            return (
                "Its losses may come from the judge's liking for longer answers, so read them. "
                "An assertion or a hidden test in the task would decide it."
            ), None
        if not self.options.is_auto:
            return "Use --runs auto, which buys extra pairs for such a task.", Remedy(runs=AUTO)
        more = "Raise --max-cost" if self.options.max_cost else "Add rounds"
        return f"Read its answers. {more} to have it decided.", None

    def expected_calls(self) -> Iterator[ExpectedCall]:
        return iter(()) if self.arms_are_alike else expected_calls(self)

    def warnings(self) -> Iterator[str]:
        if self.arms_are_alike:
            return
        yield from warnings_about_the_gate(self.options, len(self.tasks), self.scale)
        yield from dict.fromkeys(each for runner in self.used_runners for each in runner.warnings())
        yield from harbor.warnings(self.tasks, self.requirements.hosts)

    def wanted_permissions(self) -> Iterator[Permission]:
        if self.arms_are_alike:
            return
        for runner in self.used_runners:
            if isinstance(runner, AgentRunner) and not runner.allowlist.gives_a_shell:
                prompts = (task.prompt for task in self.tasks if task.id in runner.task_ids)
                shown = programs_in([self.skill_text, *prompts])
                denied = (each for each in sorted(shown) if not runner.allowlist.allows(each))
                yield from (Permission(rule=Rule.PROGRAMS, name=each) for each in denied)
        yield from harbor.permissions_for_tests(self.tasks, self.requirements.hosts)

    def own_inputs(self) -> Mapping[str, object]:
        parts = [*self.used_runners, *filter(None, [self.checker, self.simulator])]
        return {**super().own_inputs(), "runners": list(map(hashed_form, parts))}
