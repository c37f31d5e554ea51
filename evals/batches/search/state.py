"""How far a search has come is read from its runs, and so is what it has found."""

from dataclasses import dataclass
from typing import NamedTuple

from django.utils.functional import cached_property

from evals import documents
from evals.batches.search.plan import Search
from evals.engine.storage.records import StoredRun
from evals.kinds.comparison.stats import task_fingerprint
from evals.kinds.generation.edits import Edits
from evals.kinds.generation.plan import EditsPlan
from evals.kinds.trial.plan import Edit, ProofPlan, TrialPlan
from evals.models import Batch, Run, SkillVersion
from evals.plans.results import NO_VERDICT, PASSED

KINDS_OF_A_SEARCH = (TrialPlan.kind, EditsPlan.kind, ProofPlan.kind)


class Tried(NamedTuple):
    run: Run
    edit: Edit

    @property
    def effect(self) -> float | None:
        """An incomplete run's figure is not to be chosen by."""
        return None if self.run.exit_code in (None, NO_VERDICT) else self.run.effect_mean


@dataclass(frozen=True)
class SearchState:
    batch: Batch

    @cached_property
    def search(self) -> Search:
        return documents.load(Search, self.batch.search)

    @cached_property
    def runs(self) -> list[Run]:
        return list(self.batch.all_runs().with_names().order_by("created_at", "pk"))

    @property
    def version(self) -> SkillVersion:
        assert self.runs[0].candidate
        return self.runs[0].candidate

    @cached_property
    def survey(self) -> Run | None:
        return next((run for run in self._of_kind(TrialPlan.kind) if not _edit_of(run)), None)

    @cached_property
    def writer(self) -> Run | None:
        return next(iter(self._of_kind(EditsPlan.kind)), None)

    @cached_property
    def written(self) -> Edits | None:
        answers = StoredRun(self.writer).answers(Edits) if self.writer else []
        return next((each.value for each in answers), None)

    @cached_property
    def trials(self) -> list[Tried]:
        """Their order is fixed, so that a repeated search breaks a tie in the same way."""
        found = (
            Tried(run, edit) for run in self._of_kind(TrialPlan.kind) if (edit := _edit_of(run))
        )
        return sorted(
            found, key=lambda each: (len(each.edit.left_out), each.edit.left_out, each.edit.text)
        )

    @cached_property
    def proof(self) -> Tried | None:
        earlier = Run.objects.with_names().filter(pk=self.search.earlier_proof)
        run = next(iter(self._of_kind(ProofPlan.kind) or earlier), None)
        # An earlier run's own text may differ from today's in what no model reads.
        return Tried(run, self.search.chosen) if run and self.search.chosen else None

    @property
    def proposal(self) -> Edit | None:
        if self.proof is None or self.proof.run.exit_code != PASSED:
            return None
        run = self.proof.run
        return None if run.broken_tasks or run.blind_spots else self.proof.edit

    @cached_property
    def supersedes(self) -> str | None:
        """Give the latest search that proposed another edit, unless any has proposed this one."""
        if self.proposal is None or self.search.options.fresh:
            return None
        batches = Batch.objects.filter(
            search__goal=self.search.goal.value,
            runs__candidate=self.version,
            created_at__lt=self.batch.created_at,
        )
        ids = batches.order_by("-created_at").values_list("pk", flat=True)
        earlier = (SearchState(Batch.objects.get(pk=pk)) for pk in dict.fromkeys(ids))
        texts = {each.batch.id: edit.text for each in earlier if (edit := each.proposal)}
        return None if self.proposal.text in texts.values() else next(iter(texts), None)

    @property
    def is_held_up(self) -> bool:
        """Say whether failed calls keep it from a result. A retry may then take it further."""
        if self.proof:
            return self.proof.run.exit_code == NO_VERDICT
        # One edit that the provider refuses must not keep the others from their test.
        needed = (
            run for run in self.runs if run.lost_to_outage or run in (self.survey, self.writer)
        )
        has_only_failures = bool(self.trials) and all(each.effect is None for each in self.trials)
        return has_only_failures or any(run.exit_code == NO_VERDICT for run in needed)

    @cached_property
    def attempt(self) -> int | None:
        """Count the candidates that had been tested on any of these tasks, this one included."""
        if self.proof is None:
            return None
        run = self.proof.run
        own_tasks = _marks_of_its_tasks(run)
        proofs = Run.objects.filter(
            kind=ProofPlan.kind,
            candidate__skill=self.version.skill_id,
            created_at__lte=run.created_at,
        )
        return len(
            {
                (each.input_hash, each.attempt)
                for each in proofs
                if own_tasks & _marks_of_its_tasks(each)
            }
        )

    def _of_kind(self, kind: str) -> list[Run]:
        return [run for run in self.runs if run.kind == kind]


def _marks_of_its_tasks(run: Run) -> set[str]:
    """A task is the same one if it has only been renamed, or only been reworded."""
    return {mark for task in run.plan.tasks for mark in (task.id, task_fingerprint(task))}


def _edit_of(run: Run) -> Edit | None:
    return run.plan_as(TrialPlan).edit
