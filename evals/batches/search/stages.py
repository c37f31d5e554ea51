"""Once all of a search's runs have ended, this decides which come next, if any."""

from evals import documents
from evals.batches.search.plan import Planner
from evals.batches.search.state import SearchState
from evals.kinds.generation.weak_spots import weak_spots
from evals.kinds.trial.plan import Edit, ProofPlan, TrialPlan
from evals.kinds.trial.report import TrialSummary
from evals.models import Batch, Run
from evals.plans.results import NO_VERDICT
from evals.plans.work import RunRequest
from judges import choosing
from judges.choosing import Goal
from judges.stopping import Stop


def next_stage(batch: Batch) -> list[RunRequest]:
    """A run may end twice, after a retry, so this goes only by which runs there are."""
    state = SearchState(batch)
    if state.proof or state.is_held_up or any(run.exit_code is None for run in state.runs):
        return []
    first = state.runs[0]
    assert first.suite
    # The limit may have been raised since the search began.
    options = state.search.options.changed(max_cost=first.max_cost and float(first.max_cost))
    search = state.search.model_copy(update={"options": options})
    planner = Planner(search, state.version.read(), first.suite.read())
    return _improving(state, planner) if search.goal is Goal.IMPROVE else _trimming(state, planner)


def _improving(state: SearchState, planner: Planner) -> list[RunRequest]:
    assert state.survey
    if state.written is None:
        if state.writer:
            return []
        found = weak_spots(TrialSummary.of(state.survey))
        return [planner.edits(state.survey.plan_as(TrialPlan), found)]
    if state.written.edits and not state.trials:
        return [planner.trial(edit) for edit in state.written.edits]
    effects = {n: each.effect for n, each in enumerate(state.trials) if each.effect is not None}
    best = choosing.best_edit(effects)
    return _proving(state, planner, None if best is None else state.trials[best].edit)


def _trimming(state: SearchState, planner: Planner) -> list[RunRequest]:
    scale = state.trials[0].run.scored_plan.scale
    tried = {frozenset(each.edit.left_out): each for each in state.trials}
    effects = {cut: each.effect for cut, each in tried.items()}
    if larger := planner.trials_of(choosing.cuts_to_try(effects, scale)):
        return larger
    sizes = {number: section.characters for number, section in enumerate(planner.sections)}
    best = choosing.best_cut(effects, sizes, scale)
    return _proving(state, planner, None if best is None else tried[best].edit)


def _proving(state: SearchState, planner: Planner, edit: Edit | None) -> list[RunRequest]:
    request = planner.proof(edit) if edit else None
    earlier = _earlier_proof(state, request) if request else None
    choice = {"has_chosen": True, "chosen": edit, "earlier_proof": earlier.id if earlier else ""}
    search = state.search.model_copy(update=choice)
    Batch.objects.filter(pk=state.batch.pk).update(search=documents.dump(search))
    return [request] if request and not earlier else []


def _earlier_proof(state: SearchState, request: RunRequest) -> Run | None:
    """A candidate that has had its test keeps the result, however old that is."""
    same = Run.objects.done().filter(
        kind=ProofPlan.kind,
        input_hash=request.plan.input_hash(),
        candidate__skill=state.version.skill_id,
    )
    ended = same.exclude(exit_code=NO_VERDICT).order_by("-created_at")
    # That a cut was safe does not show that it helps.
    earlier = next((run for run in ended if run.plan.options.gate == state.search.goal.gate), None)
    return None if earlier is None or _could_go_further(earlier, request) else earlier


def _could_go_further(earlier: Run, request: RunRequest) -> bool:
    """A new run then reuses the earlier one's pairs, and adds to them."""
    if earlier.stopped_because == Stop.MAX_COST:
        return True
    has_more_rounds = request.plan.options.max_rounds > earlier.plan.options.max_rounds
    return has_more_rounds and earlier.stopped_because in (Stop.ROUND_LIMIT, Stop.OUT_OF_REACH)
