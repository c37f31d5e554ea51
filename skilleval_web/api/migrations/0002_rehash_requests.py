"""An idempotency key goes on giving back its work, although requests are now hashed otherwise."""

from contextlib import suppress
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Min

from evals import documents
from evals.documents import UnreadableDocumentError, stable_hash
from evals.kinds.comparison.gate import with_rounds_for_its_gate
from evals.kinds.comparison.plan import ComparisonPlan
from evals.models.texts import unpack
from evals.plans.options import Options
from evals.plans.plan import PLAN_TYPES
from evals.plans.work import identity_of


def _identity(run: Any) -> list[object]:
    plan = documents.load(PLAN_TYPES[run.kind], unpack(run.frozenplan.data))
    if isinstance(plan, ComparisonPlan) and plan.method_version == 1:
        # The same request now gets automatic rounds, if its gate could not fail in one.
        asked = Options.read(documents.hashed_form(plan.options))
        options = with_rounds_for_its_gate(asked, len(plan.tasks), plan.scale)
        plan = plan.model_copy(update={"options": options})
    return identity_of(
        plan, [each and each.digest for each in (run.candidate, run.baseline, run.suite)]
    )


def _requested_runs(submission: Any) -> list[Any]:
    if submission.run:
        return [submission.run]
    runs = submission.batch.runs.all()
    # A search adds its later stages by itself, each once the one before has ended.
    first_end = runs.aggregate(at=Min("ended_at"))["at"] if submission.batch.search else None
    return list(runs.filter(created_at__lte=first_end) if first_end else runs)


def rehash(apps: Apps, _: object) -> None:
    for submission in apps.get_model("api", "Submission").objects.exclude(idempotency_key=""):
        if not (runs := _requested_runs(submission)):
            continue
        with suppress(UnreadableDocumentError):
            work = [sorted(stable_hash(_identity(run)) for run in runs), []]
            first = runs[0]
            asked = [work, first.commit, first.branch, submission.callback_url, first.project]
            submission.fingerprint = stable_hash(asked)
            submission.save(update_fields=["fingerprint"])


class Migration(migrations.Migration):
    dependencies = [("api", "0001_initial"), ("evals", "0022_rehash_inputs")]

    operations = [migrations.RunPython(rehash)]
