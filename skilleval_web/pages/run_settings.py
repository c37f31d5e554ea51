"""What an earlier run was given, as the values of a form's fields."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from evals.documents import UnreadableDocumentError
from evals.models import Run
from evals.providers.registry import display_name

NO_JUDGE = "none"


def settings_of(run: Run, only: Collection[str] | None = None) -> dict[str, Any]:
    """Its model and its judge are always among them."""
    options: dict[str, Any] = {}
    with suppress(UnreadableDocumentError):
        options = run.plan.options.model_dump(mode="json", exclude_none=True)
    settings = {
        name: ", ".join(value) if isinstance(value, list) else value
        for name, value in options.items()
        if only is None or name in only
    }
    # The judge's name says this too, and the two must not disagree.
    settings.pop("judge_provider", None)
    return settings | {
        "model": display_name(run.model),
        "judge_model": display_name(run.judge) if run.judge else NO_JUDGE,
    }
