"""A scored run has two answers in each pair, which its scorer turns into a score."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evals.evidence.answer import Answer, Answered, NeverBeganError, UncheckedError
from evals.evidence.calls import calls_by_turn, calls_of, names_of_calls
from evals.plans.estimate import input_tokens
from evals.plans.model_defaults import judge_max_tokens_for
from evals.plans.plan import ExpectedCall, PairRecords, Plan, StepContext, purpose_of, whole_reply
from evals.plans.results import (
    GATE_FAILED,
    NO_VERDICT,
    PASSED,
    GateResult,
    PairResult,
    RunRecords,
    RunResult,
    StepKind,
)
from evals.plans.scores import Scores, TaskResult
from evals.providers.messages import Message, Request, Usage
from evals.providers.registry import display_name, provider_of
from evals.runners.arm import Arm
from evals.runners.limits import output_limit
from judges import assertions
from judges.assertions import Check
from judges.doubts import PairFacts
from judges.js_regex import PatternError
from judges.methods import METHODS, Method
from judges.pairs import Activity, Outcome, Side
from judges.scorers.interface import CheckedAnswer, JudgeScorer
from judges.scorers.table import AnyScorer
from judges.scores import Scale
from judges.tasks import Task
from judges.values import Text, Value
from judges.verdicts import Assessment, Verdict, assess

_BLANK = Answer(text="", stop="finished")


class ScoredPlan(Plan):
    scorer: AnyScorer
    method_version: int = 1
    # These are the candidate's instructions, which a judge needs to grade adherence.
    skill_text: Text = ""

    @property
    @abstractmethod
    def arms(self) -> dict[Side, Arm]:
        """Each side's skills, as the chat runner gives them."""

    @abstractmethod
    def answer(self, step: StepContext) -> Answered:
        """Give the answer, with its checks."""

    @property
    def judge(self) -> str | None:
        return self.scorer.judge

    @property
    def judge_sees_images(self) -> bool:
        return bool(self.judge and provider_of(self.judge).takes_images)

    @property
    def scale(self) -> Scale:
        return self.scorer.scale

    @property
    def method(self) -> Method:
        return METHODS[self.method_version]

    @property
    def arms_are_alike(self) -> bool:
        """Whether any difference between the answers would be chance, and so not worth a call."""
        return False

    @property
    def answered_sides(self) -> list[Side]:
        return list(Side)

    @property
    def answered_by(self) -> str:
        return display_name(self.model)

    def purpose(self, kind: StepKind, task: Task) -> str:
        if kind is StepKind.JUDGEMENT:
            return purpose_of(self.scorer.name, self.options.judge_effort)
        return super().purpose(kind, task)

    @property
    def tries_an_edit(self) -> bool:
        """If so, the version that its run belongs to is the baseline."""
        return False

    def label_of(self, side: Side) -> str:
        """Give the name by which the reader of a report knows that side's answer."""
        return f"the {side}"

    def first_request(self, task: Task, side: Side) -> Request | None:
        """Give the request that an answer begins with, if it is asked for at all."""
        return None

    def judged_sides(self, task_index: int, round_number: int) -> list[Side]:
        if not self.judge:
            return []
        if self.options.judge_orders == "both":
            return self.judge_scorer.judged_sides(None)
        # Alternating balances the sides within each round and within each task.
        first = list(Side)[(self.places[task_index] + round_number) % 2]
        return self.judge_scorer.judged_sides(first)

    @property
    def judge_scorer(self) -> JudgeScorer:
        """Only a run with a judge has judgement steps, and only those ask for this."""
        assert isinstance(self.scorer, JudgeScorer)
        return self.scorer

    def perform(self, step: StepContext) -> Value:
        task = self.tasks[step.task_index]
        if step.kind is StepKind.ANSWER:
            answered = self.answer(step)
            if answered.answer.never_began and self.method.looks_for_blind_spots:
                raise NeverBeganError(
                    f"it was cut off before any text, at {self.max_tokens:,} tokens"
                )
            return answered
        answers = step.pair.results(StepKind.ANSWER, Answered)
        first, second = answers[step.side].answer, answers[step.side.other].answer
        request = self._judge_request(task, first, second)
        read = whole_reply(lambda text: self.judge_scorer.read(task, text))
        return step.caller.ask_and_read(request, read)

    def checks_on_text(self, task: Task, answer: Answer) -> tuple[Check, ...]:
        # An agent that is given a task written for chat may well put its reply in a file.
        is_in_the_diff_too = self.options.runner and not task.needs_a_workspace
        diff = [answer.diff or ""] if is_in_the_diff_too and answer.has_changes else []
        try:
            calls = list(calls_of(answer, task.mocks))
            on_calls = assertions.check_calls(task.assertions, calls, names_of_calls(task.mocks))
            on_steps = assertions.check_steps(task.assertions, calls_by_turn(answer))
            text = answer.all_messages if task.assertions.all_messages else answer.final_message
            on_text = assertions.check(task.assertions, text, *diff, earlier=answer.earlier_closing)
            return (*on_text, *on_calls, *on_steps)
        except PatternError as error:
            raise UncheckedError(str(error), answer) from error

    def outcome(self, task_index: int, pair: PairRecords) -> Outcome:
        answers = pair.results(StepKind.ANSWER, Answered)
        checked = {
            side: CheckedAnswer(
                each.answer.judged_text,
                each.checks,
                self.label_of(side),
                is_whole=each.answer.stop == "finished" and not each.answer.is_blank,
            )
            for side, each in answers.items()
        }
        judgements = {}
        if self.judge:
            judgements = pair.results(StepKind.JUDGEMENT, self.judge_scorer.judgement_type)
        score = (
            self.scorer.exact_tie
            if answers[Side.CANDIDATE].is_the_baselines
            else self.scorer.outcome
        )
        outcome = score(self.tasks[task_index], checked, judgements)
        limits_met = {
            side: each.answer.limit_met or output_limit(self.max_tokens)
            for side, each in answers.items()
            if each.answer.stop == "cut-off"
        }
        activities = {side: self._activity_of(each) for side, each in answers.items()}
        return outcome.model_copy(
            update={
                "cut_off": tuple(limits_met),
                "limits_met": tuple(limits_met.values()),
                "is_blank": all(each.answer.is_blank for each in answers.values()),
                "activities": {side: each for side, each in activities.items() if each},
            }
        )

    def scores(
        self, pairs: Sequence[PairResult], rounds: int, extra_pairs: Sequence[PairResult] = ()
    ) -> Scores:
        regular, extra = _by_task(pairs), _by_task(extra_pairs)
        tasks = [
            TaskResult(
                index, task, regular[index], rounds, self.scale, len(self.tasks), extra[index]
            )
            for index, task in enumerate(self.tasks if rounds else ())
        ]
        found = self.assess(tasks, rounds)
        if found.effect_at_equal_length:
            tasks = [replace(each, judge_leans_on_length=True) for each in tasks]
        return Scores(tasks, found, rounds, self.scale)

    def final_scores(self, records: RunRecords) -> Scores:
        return self.scores(records.pairs, records.rounds, records.extra_pairs)

    def assess(self, tasks: Sequence[TaskResult], rounds: int) -> Assessment:
        by_task = [[pair.facts for pair in task.pairs if pair.has_ended] for task in tasks]
        if not self.method.has_doubts:
            by_task = [[PairFacts(each.score) for each in task] for task in by_task]
        return assess(by_task, self.scale, rounds, self.method.effect)

    def gate(self, scores: Scores) -> GateResult:
        is_incomplete = scores.verdict is Verdict.INCOMPLETE
        return GateResult(False, ["the run is incomplete"] if is_incomplete else [])

    def result(self, records: RunRecords) -> RunResult:
        scores = self.final_scores(records)
        if scores.verdict is Verdict.INCOMPLETE:
            exit_code = NO_VERDICT
        else:
            exit_code = PASSED if self.gate(scores).passed else GATE_FAILED
        return RunResult(
            exit_code,
            scores.verdict,
            scores.assessment.effect,
            blind_spots=scores.blind_spots,
            broken_tasks=scores.broken_tasks,
        )

    def own_inputs(self) -> Mapping[str, object]:
        names = [self.arms[side].skill_names for side in Side]
        return {**self.scorer.hashed_inputs(), "skills": [self.skill_text, names]}

    def expected_judgements(self, task_index: int, answer_tokens: int) -> Iterator[ExpectedCall]:
        task = self.tasks[task_index]
        for _ in self.judged_sides(task_index, 1):
            request = self._judge_request(task, _BLANK, _BLANK)
            quoted, written = self.judge_scorer.expected_tokens(task, answer_tokens)
            usage = Usage(input_tokens=input_tokens(request) + quoted, output_tokens=written)
            purpose = self.purpose(StepKind.JUDGEMENT, task)
            yield ExpectedCall(request.model, usage, request.max_tokens, purpose)

    def _activity_of(self, answered: Answered) -> Activity | None:
        answer = answered.answer
        lacking = frozenset(name for check in answered.checks for name in check.lacking)
        hosts = frozenset(name for check in answered.checks for name in check.refused_hosts)
        if answer.activity is None and not (lacking or hosts):
            return None
        unseen = () if self.judge_sees_images else (*answer.renderings, *answer.pages)
        pictures = frozenset(each.path for each in unseen if each.is_a_picture)
        more = Activity(unreadable_outputs=pictures, missing_libraries=lacking, refused_hosts=hosts)
        return Activity.combined([answer.activity or Activity(), more])

    def _judge_request(self, task: Task, first: Answer, second: Answer) -> Request:
        scorer = self.judge_scorer
        question = scorer.question(task, first.judged_text, second.judged_text, self.skill_text)
        # A caption is outside the quoted material, so it has no file's name.
        images = tuple(
            image.model_copy(update={"caption": f"Image {number} of {name}:"})
            for name, answer in zip(scorer.answer_names, (first, second), strict=False)
            for number, image in enumerate(answer.images, 1)
            if self.judge_sees_images
        )
        return Request(
            model=scorer.judge,
            system=question.instructions_with_images if images else question.instructions,
            messages=(Message(role="user", text=question.material, images=images),),
            max_tokens=judge_max_tokens_for(self.options, scorer.judge),
            effort=self.options.judge_effort,
            reply_schema=question.reply_schema,
        )


def _by_task(pairs: Sequence[PairResult]) -> defaultdict[int, list[PairResult]]:
    by_task = defaultdict(list)
    for pair in pairs:
        by_task[pair.task_index].append(pair)
    return by_task
