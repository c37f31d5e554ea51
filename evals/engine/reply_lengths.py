"""How much a model has really written lately, its reasoning included."""

from statistics import fmean

from evals.models import Call

LATEST_CALLS = 200
FEWEST_CALLS = 3


def usual_reply_tokens(model: str, purpose: str) -> int | None:
    """Give None until this model has made enough calls for this purpose."""
    # The first condition lets the database use the index. A call with no input went unreported.
    calls = Call.objects.filter(purpose__gt="", model=model, purpose=purpose, input_tokens__gt=0)
    latest = calls.order_by("-created_at").values_list("output_tokens", flat=True)[:LATEST_CALLS]
    return round(fmean(latest)) if len(latest) >= FEWEST_CALLS else None
