"""Reads a run's stored pairs and steps, for its plan and for its reports."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Value, When
from django.utils.functional import cached_property

from evals import documents
from evals.documents import Stored
from evals.engine.storage.transactions import engine_transaction
from evals.models import Call, Run, Step
from evals.models.texts import unpack
from evals.plans.plan import JUDGE, SIMULATING, SIMULATOR
from evals.plans.results import Failure, FailureCode, PairResult, ServedModels, StepKind, StepResult
from judges.calibration import Frequency
from judges.pairs import Outcome, Side

# This says whose a row of `calls_of` is.
PARTY = Case(
    When(call__purpose=SIMULATING, then=Value(SIMULATOR)),
    When(step__kind=StepKind.ANSWER, then="step__side"),
    default=Value(JUDGE),
)


def calls_of(run: Run) -> QuerySet[Any]:
    """Give a row for each call of the run, with its step. Two arms may share the simulator's."""
    links = Step.calls.through.objects
    shared = links.filter(call=OuterRef("call"), step__run=run, pk__lt=OuterRef("pk"))
    return links.filter(~Q(call__purpose=SIMULATING) | ~Exists(shared), step__run=run)


class StoredRun:
    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def rounds(self) -> int:
        return self._run.rounds

    @cached_property
    def pairs(self) -> list[PairResult]:
        """The pairs of its rounds, the earliest round first."""
        return [*self._stored_pairs(Q()), *self._later_pairs(self._run.plan.places)]

    def pairs_of_task(self, task_index: int) -> list[PairResult]:
        if task_index not in self._run.plan.places:
            return []
        return [*self._stored_pairs(Q(task_index=task_index)), *self._later_pairs([task_index])]

    @cached_property
    def extra_pairs(self) -> list[PairResult]:
        return self._read(Q(round__gt=self.rounds)) if self._run.plan.most_extra_pairs else []

    def answers(self, shape: type[Stored]) -> list[StepResult[Stored]]:
        done = self._run.steps.filter(kind=StepKind.ANSWER, state=Step.State.DONE)
        steps = done.filter(result__isnull=False).order_by("pk")
        rows = list(steps.values_list("pair__task_index", "pair__round", "side", "result"))
        results = unpack([result for *_, result in rows])
        return [
            StepResult(task_index, round_number, Side(side), documents.load(shape, result))
            for (task_index, round_number, side, _), result in zip(rows, results, strict=True)
        ]

    def unusable_replies(self) -> Frequency:
        counts = Call.objects.filter(paid_by=self._run).aggregate(
            hits=Count("pk", filter=Q(usable=False)), cases=Count("pk")
        )
        return Frequency(**counts)

    def served_models(self) -> ServedModels:
        steps = self._run.steps.filter(calls__usable=True, calls__served_model__gt="")
        rows = steps.values_list("kind", "side", "calls__purpose", "calls__served_model").distinct()
        found = defaultdict(set)
        for kind, side, purpose, name in rows:
            if purpose != SIMULATING:
                found[side if kind == StepKind.ANSWER else "judge"].add(name)
        return ServedModels(**{party: tuple(sorted(names)) for party, names in found.items()})

    def _later_pairs(self, task_indices: Iterable[int]) -> list[PairResult]:
        """Give the pairs that had not been laid out when the run was read."""
        run, plan = self._run, self._run.plan
        return [
            PairResult(None, index, plan.tasks[index], round_number, None, run.lost_to_outage)
            for round_number in range(run.pairs_laid_out // len(plan.tasks) + 1, run.rounds + 1)
            for index in task_indices
            if not self._is_laid_out(index, round_number)
        ]

    def _is_laid_out(self, task_index: int, round_number: int) -> bool:
        places = self._run.plan.places
        return (round_number - 1) * len(places) + places[task_index] < self._run.pairs_laid_out

    def _stored_pairs(self, condition: Q) -> list[PairResult]:
        pairs = self._read(condition)
        return [pair for pair in pairs if self._is_laid_out(pair.task_index, pair.round)]

    @cached_property
    def _failures(self) -> dict[int, list[Failure]]:
        failed = self._run.steps.filter(state=Step.State.FAILED).order_by("pk")
        by_pair = defaultdict(list)
        for pair_id, kind, side, code in failed.values_list("pair", "kind", "side", "failure"):
            by_pair[pair_id].append(Failure(StepKind(kind), Side(side), FailureCode(code)))
        return by_pair

    def _read(self, condition: Q) -> list[PairResult]:
        tasks = self._run.plan.tasks
        pairs = self._run.pairs.filter(condition).order_by("round")
        rows = pairs.values_list("pk", "task_index", "round", "outcome", "unscored_reason")
        return [
            PairResult(
                id=pair_id,
                task_index=task_index,
                task=tasks[task_index],
                round=round_number,
                outcome=documents.load(Outcome, outcome) if outcome else None,
                unscored_reason=reason,
                failures=tuple(self._failures[pair_id]) if reason else (),
            )
            for pair_id, task_index, round_number, outcome, reason in rows
        ]


class StoredStep(NamedTuple):
    kind: str
    side: str
    state: str
    error: str
    result: Any


_STORED_STEPS = Step.objects.values_list(*StoredStep._fields)


class StoredPair:
    """The pair's steps are read once, when they are first needed.

    That takes Django's `cached_property`: Python 3.11's has one lock for all instances, on which
    threads that wait for the database would deadlock.
    """

    def __init__(self, pair_id: int) -> None:
        self._pair_id = pair_id

    @cached_property
    def steps(self) -> list[StoredStep]:
        return _steps_of(self._pair_id)

    def results(self, kind: StepKind, shape: type[Stored]) -> dict[Side, Stored]:
        packed = {
            step.side: step.result for step in self.steps if step.kind == kind and step.result
        }
        found = engine_transaction(unpack)(packed)
        return {side: documents.load(shape, found[side]) for side in Side if side in found}


@engine_transaction
def _steps_of(pair_id: int) -> list[StoredStep]:
    return [StoredStep(*row) for row in _STORED_STEPS.filter(pair=pair_id)]
