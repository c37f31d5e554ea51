"""A person picks the better of two unlabelled answers."""

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import salted_hmac

from evals.engine.results import answers_of
from evals.models import Pair, Review, Run
from evals.plans.plan import Side
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role


@needs(Role.EDITOR)
def review_page(request: HttpRequest, run_id: str) -> HttpResponse:
    run, reviewer = (
        get_object_or_404(Run.objects.comparisons(), pk=run_id),
        request.user.get_username(),
    )
    scored = run.pairs.filter(outcome_data__isnull=False)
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
        pair = scored.get(pk=min(waiting, key=lambda pair_id: _lot(pair_id, reviewer)))
        answers = answers_of(pair.steps.all())
        shown = [answers[side].answer for side in _order(pair.pk, reviewer)]
        context |= {"pair": pair, "answers": list(zip("AB", shown, strict=True))}
    return render(request, "runs/review.html", context)


def _record(request: HttpRequest, scored: QuerySet[Pair], reviewer: str) -> None:
    by_id = {str(pair_id): pair_id for pair_id in scored.values_list("pk", flat=True)}
    if (pair_id := by_id.get(request.POST.get("pair", ""))) is None:
        raise Http404
    winners = dict(zip("AB", _order(pair_id, reviewer), strict=True)) | {"tie": Review.Winner.TIE}
    if winner := winners.get(request.POST.get("choice", "")):
        Review.objects.update_or_create({"winner": winner}, pair_id=pair_id, reviewer=reviewer)


def _order(pair_id: int, reviewer: str) -> list[Side]:
    """Drawn with the server's secret, so that nothing on the page gives the arms away."""
    return list(Side)[:: 1 if _lot(pair_id, reviewer)[-1] % 2 else -1]


def _lot(pair_id: int, reviewer: str) -> bytes:
    return salted_hmac("skilleval review", f"{pair_id} {reviewer}", algorithm="sha256").digest()
