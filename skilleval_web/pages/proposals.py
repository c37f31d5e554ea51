"""The pages that show a search's proposal, and accept it as the skill's current version."""

from dataclasses import dataclass
from typing import Self

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals.batches.search.state import SearchState
from evals.engine.storage.transactions import engine_transaction, lock_by_name
from evals.engine.storage.versions import store_skill
from evals.formats.editing import diff_of_an_edit, edited_skill
from evals.formats.skills.skill import Skill as SkillFiles
from evals.kinds.generation.report import EditsSummary
from evals.kinds.trial.plan import Edit, TrialPlan
from evals.models import Batch, Run, SkillVersion
from skilleval_web.pages.current_versions import announce_version
from skilleval_web.pages.snapshots import snapshot_of


@dataclass(frozen=True)
class Proposal:
    base: SkillVersion
    current: SkillVersion
    edited: SkillFiles
    # This version has the edit's content, and is or once was current.
    accepted_as: SkillVersion | None

    @classmethod
    def of(cls, state: SearchState) -> Self | None:
        if (edit := state.proposal) is None:
            return None
        base, edited = state.version, edited_skill(state.version.read(), edit.text)
        same = base.skill.versions.filter(digest=edited.digest).exclude(made_current_at=None)
        return cls(base, base.skill.current, edited, same.first())

    @property
    def is_current(self) -> bool:
        return self.accepted_as == self.current

    @property
    def obstacle(self) -> str:
        if self.base == self.current or self.is_current:
            return ""
        return (
            f"This edit was proven against v{self.base.number}, but v{self.current.number} is "
            "current now, and accepting it would undo that version's changes. Search again, or "
            f"make v{self.base.number} current first."
        )


class _RefusedError(Exception):
    pass


def search_context(batch: Batch) -> dict[str, object]:
    """Give what the pages show of a search, or nothing for another batch."""
    state = SearchState(batch)
    if not (batch.search and state.runs):
        return {}
    return {"search": state, "proposal": Proposal.of(state)}


def card(request: HttpRequest, batch_id: str) -> HttpResponse:
    """The skill's page loads this, so that its own cost does not grow with its searches."""
    batch = get_object_or_404(Batch, pk=batch_id)
    if not (context := search_context(batch)):
        raise Http404
    status = batch.status
    context |= {
        "batch": batch,
        "is_active": status in Run.ACTIVE,
        "report": snapshot_of(batch, status).report,
    }
    return render(request, "skills/_search.html", context)


@require_POST
def accept(request: HttpRequest, batch_id: str) -> HttpResponse:
    batch = get_object_or_404(Batch, pk=batch_id)
    try:
        version, before = _accept(batch)
    except _RefusedError as error:
        messages.error(request, f"Nothing was changed. {error}")
        return redirect("batch", batch.id)
    announce_version(request, version, before)
    return redirect("skill", version.skill_id)


@engine_transaction
def _accept(batch: Batch) -> tuple[SkillVersion, SkillVersion]:
    """Give the version that is current now, and the one that was before."""
    # Nobody else can then make a version current between the check and the change.
    lock_by_name("versions")
    proposal = Proposal.of(SearchState(batch)) if batch.search else None
    if proposal is None:
        raise _RefusedError("This search has no proven edit now.")
    if proposal.obstacle:
        raise _RefusedError(proposal.obstacle)
    return store_skill(proposal.edited, proposal.base.skill.project), proposal.current


def edits_of(run: Run) -> list[tuple[str, str]]:
    """Give the summary and the diff of each edit that one of a search's runs wrote or tried."""
    edits: list[Edit] = []
    if isinstance(run.plan, TrialPlan):
        edits += filter(None, [run.plan.edit])
    elif written := EditsSummary.of(run).written:
        edits += written.edits
    assert run.candidate
    original = run.candidate.read()
    return [(edit.summary, diff_of_an_edit(original, edit.text)) for edit in edits]
