"""The report of a judge check."""

from dataclasses import asdict, dataclass
from functools import cached_property

from evals.models import Call, Outcome
from evals.numbers import counted, percent, rate_with_range
from evals.plans.plan import Side
from evals.providers.registry import display_name
from evals.reports import as_json, schema, wording
from evals.reports.gate import GateResult
from evals.reports.sheet import (
    GATE_FAILED,
    NO_VERDICT,
    PASSED,
    RESULTS,
    Case,
    Column,
    Row,
    Sheet,
    Table,
)
from evals.reports.summary import Summary
from evals.reports.tasks import TaskResult
from judges.calibration import MOST_UNUSABLE_SHARE, Frequency, longer_won, sign
from judges.rates import Rate, rate

_LABELS = {-1: "outputA", 0: "tie", 1: "outputB"}
_COLUMNS = (Column("Pair", "quoted"), Column("Label"), Column("Right"), Column("Why", "quoted"))


@dataclass(frozen=True)
class JudgeCheck:
    summary: Summary

    def hits(self, task: TaskResult) -> list[bool]:
        expected = self.summary.plan.expected_signs[task.index]
        return [sign(outcome.score) == expected for outcome in task.outcomes]

    @property
    def accuracy(self) -> Rate | None:
        return rate(map(self.hits, self.summary.tasks))

    @property
    def order_agreement(self) -> Rate | None:
        return rate([bool(o.orders_agree) for o in task.outcomes] for task in self.summary.tasks)

    @property
    def chose_longer(self) -> Rate | None:
        return rate(_length_choices(task.outcomes) for task in self.summary.tasks)

    @property
    def labelled_longer(self) -> float | None:
        plan = self.summary.plan
        habit = Frequency.of(
            longer_won(expected, *(len(answers[side].judged_text) for side in Side))
            for expected, answers in zip(plan.expected_signs, plan.given, strict=True)
        )
        return habit.shown / habit.chances if habit.chances else None

    @cached_property
    def unusable(self) -> Frequency:
        usable = Call.objects.filter(paid_by=self.summary.run).values_list("usable", flat=True)
        return Frequency.of(not each for each in usable)

    @property
    def unusable_share(self) -> float | None:
        return self.unusable.shown / self.unusable.chances if self.unusable.chances else None

    @property
    def has_failed(self) -> bool:
        return self.summary.is_final and (self.unusable_share or 0) >= MOST_UNUSABLE_SHARE

    @property
    def gate(self) -> GateResult:
        if self.has_failed:
            return GateResult(True, [f"{percent(self.unusable_share)} of the replies are unusable"])
        return GateResult(True, [] if self.summary.is_complete else ["the run is incomplete"])

    @property
    def headline(self) -> str:
        judge = display_name(self.summary.plan.model)
        if self.has_failed:
            return f"{judge} fails as a judge: {self.gate.reasons[0]}."
        if not self.summary.is_complete:
            return wording.no_verdict(self.summary)
        return f"{judge} agrees with the labels on {rate_with_range(self.accuracy)} of the pairs."

    def data(self) -> schema.JudgeReport:
        rates = ("accuracy", "order_agreement", "chose_longer")
        return schema.JudgeReport.model_validate(
            {
                **as_json.common(self.summary, self.headline, self.gate, self.notes),
                **{name: (found := getattr(self, name)) and asdict(found) for name in rates},
                "judge_model": display_name(self.summary.plan.model),
                "labelled_longer": self.labelled_longer,
                "replies": self.unusable.chances,
                "unusable_share": self.unusable_share,
            }
        )

    @property
    def notes(self) -> list[str]:
        return [*wording.position_warning(self.summary), *self.summary.plan.notes]


def sheet(summary: Summary) -> Sheet:
    check = JudgeCheck(summary)
    replies = counted(check.unusable.chances, "call")
    misses = [_row(check, task) for task in summary.tasks if not all(check.hits(task) or [False])]
    code = GATE_FAILED if check.has_failed else PASSED if summary.is_complete else NO_VERDICT
    return Sheet(
        subject=display_name(summary.plan.model),
        headline=check.headline,
        tone="bad" if check.has_failed else "",
        setup=f"{counted(len(summary.tasks), 'labelled pair')} × "
        f"{counted(summary.rounds, 'repeat')}, each in both orders.",
        figures=[
            ("Accuracy", rate_with_range(check.accuracy)),
            ("Both orders agree", rate_with_range(check.order_agreement)),
            ("Chose the longer answer", rate_with_range(check.chose_longer)),
            ("The labels favour the longer", percent(check.labelled_longer)),
            ("Unusable replies", f"{percent(check.unusable_share)} of {replies}"),
        ],
        tables=[Table("Pairs that it did not always get right", _COLUMNS, misses)]
        if misses
        else [],
        notes=check.notes,
        cost=wording.cost(summary),
        gate=wording.gate_result(check.gate),
        cases=[Case("usable replies", RESULTS[code], check.headline)],
        exit_code=code,
        data=check.data,
    )


def _length_choices(outcomes: list[Outcome]) -> list[bool]:
    return [outcome.by_length for outcome in outcomes if outcome.by_length is not None]


def _row(check: JudgeCheck, task: TaskResult) -> Row:
    hits, label = check.hits(task), _LABELS[check.summary.plan.expected_signs[task.index]]
    cells = [task.task.id, label, f"{sum(hits)} of {len(hits)}", " ".join(task.reasoning.split())]
    return Row(cells, "", check.summary.run.id, task.index)
