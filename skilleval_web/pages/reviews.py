"""A person picks the better of two unlabelled answers."""

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evals.engine.storage.records import StoredPair
from evals.evidence.answer import Answer, Answered
from evals.kinds.comparison.history import comparisons
from evals.kinds.comparison.reviews import blind_order, review_order
from evals.models import Pair, Review, Step
from evals.plans.results import StepKind
from evals.reports.evidence.files import MadeFile, made_files
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.file_rows import FileRows
from skilleval_web.pages.navigation import query_parameter


@needs(Role.EDITOR)
def review_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(comparisons(), pk=run_id)
    reviewer = request.user.get_username()
    pruned_answers = Step.objects.filter(
        pair=OuterRef("pk"), kind=StepKind.ANSWER, result__isnull=True
    )
    scored = run.pairs.filter(~Exists(pruned_answers), outcome__isnull=False)
    if request.method == "POST":
        return redirect(f"{request.path}?from={_record(request, scored, reviewer)}")
    start = query_parameter(request, "from")
    waiting = review_order(
        scored.exclude(reviews__reviewer=reviewer).values_list("pk", flat=True),
        reviewer,
        int(start) if start.isdecimal() else None,
    )
    own = Review.objects.filter(pair__in=scored, reviewer=reviewer)
    context: dict[str, object] = {
        "run": run,
        "left": len(waiting),
        "done": scored.count() - len(waiting),
        "last": own.order_by("created_at", "pk").last(),
        "skip_to": waiting[1] if len(waiting) > 1 else None,
    }
    if waiting:
        pair = scored.get(pk=waiting[0])
        answers = StoredPair(pair.pk).results(StepKind.ANSWER, Answered)
        order = blind_order(pair.pk, reviewer)
        shown = [(letter, answers[side].answer) for letter, side in order.items()]
        files = FileRows.of([(letter, _rendered_files(answer)) for letter, answer in shown])
        context |= {"pair": pair, "answers": shown, "files": files, "is_blind": True}
    return render(request, "runs/review.html", context)


def _record(request: HttpRequest, scored: QuerySet[Pair], reviewer: str) -> int:
    """Store or undo a choice, and give the pair that it was about."""
    by_id = {str(pair_id): pair_id for pair_id in scored.values_list("pk", flat=True)}
    undone = request.POST.get("undo")
    if (pair_id := by_id.get(undone or request.POST.get("pair", ""))) is None:
        raise Http404
    winners = {**blind_order(pair_id, reviewer), "tie": Review.Winner.TIE}
    if undone:
        Review.objects.filter(pair_id=pair_id, reviewer=reviewer).delete()
    elif winner := winners.get(request.POST.get("choice", "")):
        Review.objects.update_or_create({"winner": winner}, pair_id=pair_id, reviewer=reviewer)
    return pair_id


def _rendered_files(answer: Answer) -> list[MadeFile]:
    """A reviewer sees what a judge sees. A file as it was written may name the skill."""
    return [file for file in made_files(answer) if file.rendering]
