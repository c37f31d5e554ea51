"""This module finds the pairs, or the file, that somebody has asked to see."""

from typing import NamedTuple

from evals.engine.storage.records import StoredRun
from evals.models import Job, Run
from evals.plans.blind_spots import named
from evals.plans.results import PairResult
from evals.plans.scored_plan import ScoredPlan
from evals.reports.evidence.files import MadeFile
from evals.reports.evidence.pair import PairEvidence
from judges.pairs import Side


class UnknownTaskError(Exception):
    pass


class Place(NamedTuple):
    """This says where a pair is. A long list of them is cheap, as it holds no evidence."""

    run: Run
    task_index: int
    round: int

    def read(self) -> PairEvidence | None:
        pairs = pairs_of_task(self.run, self.task_index)
        pair = next((each for each in pairs if each.round == self.round), None)
        return PairEvidence.read(self.run, pair) if pair else None


def pairs_of_task(run: Run, task_index: int) -> list[PairResult]:
    """Give a task's pair in each round, and then its extra pairs."""
    records = StoredRun(run)
    extra = [pair for pair in records.extra_pairs if pair.task_index == task_index]
    return [*records.pairs_of_task(task_index), *extra]


def places_in(job: Job, task_id: str | None = None) -> list[Place]:
    """Give the pairs of a run or a batch, by run, task and round. Some kinds have none."""
    every_run = job.all_runs().with_names().order_by("created_at", "pk")
    runs = [run for run in every_run if isinstance(run.plan, ScoredPlan)]
    task_ids = list(dict.fromkeys(task.id for run in runs for task in run.plan.tasks))
    if task_id is not None and task_id not in task_ids:
        known = f"It has {named(task_ids)}." if task_ids else "It compares no answers."
        raise UnknownTaskError(f"The {job.noun} {job.id} has no task {task_id}. {known}")
    return [place for run in runs for place in _places_in(run, task_id)]


def _places_in(run: Run, task_id: str | None) -> list[Place]:
    indices = {index for index, task in enumerate(run.plan.tasks) if task_id in (None, task.id)}
    regular = [(index, number) for index in indices for number in range(1, run.rounds + 1)]
    extra = [(pair.task_index, pair.round) for pair in StoredRun(run).extra_pairs]
    return [Place(run, *each) for each in sorted([*regular, *extra]) if each[0] in indices]


def find_file(place: Place, side: str, number: int) -> MadeFile | None:
    """Give a file that was kept whole, if there is one at that address."""
    is_a_place = isinstance(place.run.plan, ScoredPlan) and side in list(Side)
    evidence = place.read() if is_a_place else None
    files = evidence.arms[Side(side)].files if evidence else []
    return next((f for f in files if f.number == number and f.content is not None), None)
