"""The report of a judge check."""

from dataclasses import asdict

from django.utils.functional import cached_property

from evals.engine.storage.records import StoredRun
from evals.kinds.judge_check.plan import JudgeCheckPlan
from evals.numbers import counted, percent, rate_with_range
from evals.plans.results import GATE_FAILED, GateResult
from evals.plans.scores import TaskResult
from evals.providers.registry import display_name
from evals.reports import schema
from evals.reports.report import RESULTS, Case, Column, Report, Row, Table, as_json
from evals.reports.summary import ScoredSummary
from evals.reports.wording import (
    common_json,
    cost_sentence,
    no_verdict,
    position_warning,
)
from judges.calibration import Frequency, longer_won, sign
from judges.pairs import Outcome, Side
from judges.rates import Rate, rate

_LABELS = {-1: "outputA", 0: "tie", 1: "outputB"}
_COLUMNS = (Column("Pair", "quoted"), Column("Label"), Column("Right"), Column("Why", "quoted"))


class JudgeCheckSummary(ScoredSummary):
    @property
    def plan(self) -> JudgeCheckPlan:
        return self.run.plan_as(JudgeCheckPlan)

    def hits(self, task: TaskResult) -> list[bool]:
        """Say for each repeat of a pair whether the judge agreed with its label."""
        expected = self.plan.expected_signs[task.index]
        return [sign(outcome.score) == expected for outcome in task.outcomes]

    @property
    def accuracy(self) -> Rate | None:
        return rate(map(self.hits, self.scores.tasks))

    @property
    def order_agreement(self) -> Rate | None:
        return rate(
            [bool(outcome.orders_agree) for outcome in task.outcomes] for task in self.scores.tasks
        )

    @property
    def chose_longer(self) -> Rate | None:
        return rate(_length_choices(task.outcomes) for task in self.scores.tasks)

    @property
    def labelled_longer(self) -> float | None:
        labelled = zip(self.plan.expected_signs, self.plan.fixed_answers, strict=True)
        return Frequency.of(
            longer_won(expected, *(len(answers[side].judged_text) for side in Side))
            for expected, answers in labelled
        ).share

    @cached_property
    def unusable(self) -> Frequency:
        return StoredRun(self.run).unusable_replies()

    @property
    def has_failed(self) -> bool:
        return self.exit_code == GATE_FAILED

    @property
    def is_mostly_wrong(self) -> bool:
        return self.accuracy is not None and self.accuracy.share < 0.5

    @property
    def gate(self) -> GateResult:
        if self.has_failed:
            return GateResult(True, [f"{percent(self.unusable.share)} of the replies are unusable"])
        return GateResult(True, [] if self.is_complete else ["the run is incomplete"])

    @property
    def headline(self) -> str:
        judge = display_name(self.plan.model)
        if self.has_failed:
            return f"{judge} fails as a judge: {self.gate.reasons[0]}."
        if not self.is_complete:
            return no_verdict(self)
        agreement = f"agrees with the labels on {rate_with_range(self.accuracy)} of the pairs"
        if self.is_mostly_wrong:
            return f"{judge} is wrong more often than right: it {agreement}."
        return f"{judge} {agreement}."

    @property
    def notes(self) -> list[str]:
        return [*position_warning(self), *self.plan.notes]


def judge_check_report(check: JudgeCheckSummary) -> Report:
    tasks = check.scores.tasks
    replies = counted(check.unusable.cases, "call")
    misses = [_row(check, task) for task in tasks if not (task.outcomes and all(check.hits(task)))]
    table = Table("Pairs that it did not always get right", _COLUMNS, misses)
    return Report(
        subject=display_name(check.plan.model),
        headline=check.headline,
        tone="bad" if check.has_failed or check.is_mostly_wrong else "",
        setup=f"{counted(len(tasks), 'labelled pair')} × "
        f"{counted(check.rounds, 'repeat')}, each in both orders.",
        figures=[
            ("Accuracy", rate_with_range(check.accuracy)),
            ("Both orders agree", rate_with_range(check.order_agreement)),
            ("Chose the longer answer", rate_with_range(check.chose_longer)),
            ("The labels favour the longer", percent(check.labelled_longer)),
            ("Unusable replies", f"{percent(check.unusable.share)} of {replies}"),
        ],
        tables=[table] if misses else [],
        notes=check.notes,
        cost=cost_sentence(check),
        cases=[Case("usable replies", RESULTS[check.exit_code], check.headline)],
        exit_code=check.exit_code,
        json=lambda: as_json(_json_report(check)),
    )


def _json_report(check: JudgeCheckSummary) -> schema.JudgeReport:
    return schema.JudgeReport.model_validate(
        {
            **common_json(check, check.headline, check.gate, check.notes),
            "judge_model": display_name(check.plan.model),
            "accuracy": check.accuracy and asdict(check.accuracy),
            "order_agreement": check.order_agreement and asdict(check.order_agreement),
            "chose_longer": check.chose_longer and asdict(check.chose_longer),
            "labelled_longer": check.labelled_longer,
            "replies": check.unusable.cases,
            "unusable_share": check.unusable.share,
        }
    )


def _length_choices(outcomes: list[Outcome]) -> list[bool]:
    return [outcome.by_length for outcome in outcomes if outcome.by_length is not None]


def _row(check: JudgeCheckSummary, task: TaskResult) -> Row:
    hits = check.hits(task)
    label = _LABELS[check.plan.expected_signs[task.index]]
    cells = [task.task.id, label, f"{sum(hits)} of {len(hits)}", " ".join(task.reasoning.split())]
    return Row(cells, "", check.run.id, task.index)
