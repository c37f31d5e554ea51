"""A person picks the better of two unlabelled answers."""

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from evals.engine.records import StoredPair
from evals.kinds.comparison.history import comparisons
from evals.kinds.comparison.reviews import blind_order, next_to_review
from evals.models import Pair, Review, Step
from evals.plans.results import Answered, StepKind
from evals.reports.evidence.files import MadeFile, made_files
from evals.runners.answers import Answer
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.file_rows import FileRows


@needs(Role.EDITOR)
def review_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run = get_object_or_404(comparisons(), pk=run_id)
    reviewer = request.user.get_username()
    pruned_answers = Step.objects.filter(
        pair=OuterRef("pk"), kind=StepKind.ANSWER, result__isnull=True
    )
    scored = run.pairs.filter(~Exists(pruned_answers), outcome__isnull=False)
    if request.method == "POST":
        _record(request, scored, reviewer)
        return redirect("review", run.id)
    waiting = list(scored.exclude(reviews__reviewer=reviewer).values_list("pk", flat=True))
    context: dict[str, object] = {
        "run": run,
        "left": len(waiting),
        "done": scored.count() - len(waiting),
    }
    if waiting:
        pair = scored.get(pk=next_to_review(waiting, reviewer))
        answers = StoredPair(pair.pk).results(StepKind.ANSWER, Answered)
        order = blind_order(pair.pk, reviewer)
        shown = [(letter, answers[side].answer) for letter, side in order.items()]
        files = FileRows.of([(letter, _rendered_files(answer)) for letter, answer in shown])
        context |= {"pair": pair, "answers": shown, "files": files, "is_blind": True}
    return render(request, "runs/review.html", context)


def _record(request: HttpRequest, scored: QuerySet[Pair], reviewer: str) -> None:
    by_id = {str(pair_id): pair_id for pair_id in scored.values_list("pk", flat=True)}
    if (pair_id := by_id.get(request.POST.get("pair", ""))) is None:
        raise Http404
    winners = {**blind_order(pair_id, reviewer), "tie": Review.Winner.TIE}
    if winner := winners.get(request.POST.get("choice", "")):
        Review.objects.update_or_create({"winner": winner}, pair_id=pair_id, reviewer=reviewer)


def _rendered_files(answer: Answer) -> list[MadeFile]:
    """A reviewer sees what a judge sees. A file as it was written may name the skill."""
    return [file for file in made_files(answer) if file.rendering]
