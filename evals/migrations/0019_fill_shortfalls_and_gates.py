"""Facts that were kept in a sentence, in another row or under another name become fields."""

import json
import re
import zlib
from decimal import Decimal
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

_LIMITS = {
    "The monthly budget": "budget",
    "Outside CI, the monthly budget": "budget-outside-ci",
    "The cost limit": "cost-limit",
}
_REFUSAL = re.compile(rf"({'|'.join(_LIMITS)}) of .* the next call could cost \$([\d,]+\.\d+)\.")


def fill_shortfalls(apps: Apps, _: object) -> None:
    runs = apps.get_model("evals", "Run").objects
    for pk, cause in list(runs.filter(status="paused").values_list("pk", "cause")):
        if refusal := _REFUSAL.match(cause):
            # The figure was rounded. Taken as it is, it could seem to fit what it did not.
            needed = Decimal(refusal[2].replace(",", "") + "4999")
            shortfall = {"limit": _LIMITS[refusal[1]], "needed": str(needed)}
            runs.filter(pk=pk).update(shortfall=shortfall)


def _field(apps: Apps, plan: dict[str, Any], name: str) -> Any:
    """A large field of a plan is stored as a text of its own."""
    match plan.get(name):
        case {"$json": [digest]}:
            text = apps.get_model("evals", "StoredText").objects.filter(pk=digest).first()
            return json.loads(zlib.decompress(text.compressed)) if text else {}
        case value:
            return value or {}


def fill_gates(apps: Apps, _: object) -> None:
    """The first release kept a batch's gate only in each of its comparisons."""
    batches = apps.get_model("evals", "Batch").objects
    plans = apps.get_model("evals", "FrozenPlan").objects
    for pk in list(batches.filter(has_gate=False).values_list("pk", flat=True)):
        plan = plans.filter(run__batch=pk, run__kind="comparison").first()
        options = _field(apps, plan.data, "options") if plan else {}
        bars = (options.get(name) for name in ("gate", "fail_below", "fail_if_hurt_pct"))
        if options.get("strict") or any(bar is not None for bar in bars):
            batches.filter(pk=pk).update(has_gate=True)


def rename_prompt_versions(apps: Apps, _: object) -> None:
    plans = apps.get_model("evals", "FrozenPlan").objects
    for pk in list(plans.filter(data__has_key="scorer").values_list("pk", flat=True)):
        plan = plans.get(pk=pk).data
        if "prompt_version" in (scorer := _field(apps, plan, "scorer")):
            scorer["prompt_variant"] = scorer.pop("prompt_version")
            plans.filter(pk=pk).update(data=plan | {"scorer": scorer})


class Migration(migrations.Migration):
    dependencies = [("evals", "0018_shortfalls")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (fill_shortfalls, fill_gates, rename_prompt_versions)
    ]
