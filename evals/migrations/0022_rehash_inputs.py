"""A run gets the hash that the same inputs have today, so that a repeat is still known as one."""

from django.apps.registry import Apps
from django.db import migrations

from evals import documents
from evals.models.texts import unpack
from evals.plans.plan import PLAN_TYPES
from evals.providers.errors import ProviderError


def _todays_hash(kind: str, packed: object) -> str:
    try:
        plan = documents.load(PLAN_TYPES[kind], unpack(packed))
        # Answers from a workspace are bought anew after this upgrade, and so are another sample.
        has_a_workspace = any(each.has_a_workspace for each in getattr(plan, "runners", ()))
        return "" if has_a_workspace or plan.client else plan.input_hash()
    except (documents.UnreadableDocumentError, ProviderError):
        return ""


def rehash(apps: Apps, _: object) -> None:
    runs, plans = (apps.get_model("evals", name).objects for name in ("Run", "FrozenPlan"))
    newest_first = runs.exclude(input_hash="").order_by("-created_at")
    seen, taken = set(), set()
    for run_id, kind, old in list(newest_first.values_list("pk", "kind", "input_hash")):
        if old in seen:
            continue
        seen.add(old)
        new = _todays_hash(kind, plans.get(run=run_id).data)
        # Runs that differed only in their provider's address stay apart.
        if new and new not in taken:
            taken.add(new)
            runs.filter(input_hash=old).update(input_hash=new)


class Migration(migrations.Migration):
    dependencies = [("evals", "0021_convert_plans_and_answers")]

    operations = [migrations.RunPython(rehash)]
