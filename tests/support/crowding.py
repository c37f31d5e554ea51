"""Many skills and runs, as copies of the rows of one real run."""

import copy
from datetime import timedelta
from uuid import uuid4

from django.db import transaction

from evals.models import Call, FrozenPlan, Pair, Run, RunStats, Spend, Step
from evals.models.runs import new_run_id
from evals.models.skills import ParsedSuite
from evals.portfolio.refresh import refresh_status

RUNS_PER_VERSION = 10


def copied(row, **changes):
    twin = copy.copy(row)
    twin.pk, twin._state.adding = None, True
    twin.__dict__.pop("plan", None)
    for name, value in changes.items():
        setattr(twin, name, value)
    return twin


def saved(rows):
    rows = list(rows)
    return type(rows[0]).objects.bulk_create(rows)


def crowd(original, skills, runs_each):
    """Gives the latest run of the last new skill."""
    for _ in range(skills):
        with transaction.atomic():
            latest = _copy_skill(original, runs_each)
    return latest


def _copy_skill(original, count):
    (skill,) = saved([copied(original.candidate.skill, name=f"skill-{uuid4().hex[:8]}")])
    (suite,) = saved([copied(original.suite.suite, skill=skill)])
    (tasks,) = saved([copied(original.suite, suite=suite)])
    ParsedSuite.objects.create(
        version=tasks, data=ParsedSuite.objects.get(version=original.suite).data
    )
    versions = saved(
        copied(original.candidate, skill=skill, number=n, digest=str(n))
        for n in range(1, count // RUNS_PER_VERSION + 3)
    )
    runs = saved(
        copied(original, id=new_run_id(), input_hash=uuid4().hex, suite=tasks, candidate=version)
        for version in (versions[n // RUNS_PER_VERSION] for n in range(count))
    )
    for age, run in enumerate(reversed(runs)):
        run.created_at -= timedelta(days=age)
    Run.objects.bulk_update(runs, ["created_at"])
    for model in (FrozenPlan, RunStats):
        data = model.objects.get(run=original).data
        saved(model(run=run, data=data) for run in runs)
    saved([copied(Spend.objects.get(skill=original.skill_name), skill=skill.name)])
    _copy_evidence(original, runs)
    refresh_status(skill)
    return runs[-1]


def _copy_evidence(original, runs):
    for pair in Pair.objects.filter(run=original):
        pairs = saved(copied(pair, run=run) for run in runs)
        for step in pair.steps.all():
            steps = saved(copied(step, run=each.run, pair=each) for each in pairs)
            call = Call.objects.get(steps=step)
            calls = saved(copied(call, id=uuid4(), key=uuid4().hex, paid_by=run) for run in runs)
            saved(Step.calls.through(step=s, call=c) for s, c in zip(steps, calls, strict=True))


def addresses(run):
    """The pages that could grow with the records."""
    skill = f"/skills/{run.candidate.skill_id}"
    return {
        "portfolio": "/",
        "portfolio, searched and sorted": "/?q=skill&sort=effect",
        "skill by model": "/portfolio/models",
        "skill": skill,
        "compare versions": f"{skill}/compare",
        "edit": f"{skill}/versions/1/edit",
        "suite": f"/suites/{run.suite_id}",
        "runs": "/runs",
        "runs of a status": "/runs?status=done",
        "run": f"/runs/{run.id}",
        "evidence": f"/runs/{run.id}/tasks/0",
        "review": f"/runs/{run.id}/review",
        "compare runs": f"/runs/{run.id}/compare",
        "upload": "/upload",
        "judges": "/judges",
        "spend": "/team/spend",
    }
