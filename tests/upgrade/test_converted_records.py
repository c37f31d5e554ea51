"""The migrations turn what a release kept in other forms into today's fields."""

from decimal import Decimal
from importlib import import_module

import pytest
from django.apps import apps

from evals.engine.runs.delays import Delays
from evals.models import Batch, Policy, Run, Spend
from evals.models.spending import this_month
from tests.support import planted
from tests.support.runs import start

filling = import_module("evals.migrations.0019_fill_shortfalls_and_gates")

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("provider")]

CAUSE = (
    "{} of $5.00 has $1.00 left, and the next call could cost $1.00. An administrator can raise it."
)


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("The monthly budget", {"monthly_budget": 5}),
        ("Outside CI, the monthly budget", {"monthly_budget": 10, "ci_percent": 50}),
    ],
)
def test_a_rounded_figure_does_not_make_a_paused_run_seem_affordable(name, rules):
    run = start()
    run.all_runs().update(status="paused", cause=CAUSE.format(name))
    Policy(pk=1, **rules).save()
    Spend.objects.create(month=this_month(), skill="s", cost=Decimal("3.998"))
    filling.fill_shortfalls(apps, None)
    run = Run.objects.get()
    run.cause = ""
    assert Delays().cause_of(run) == CAUSE.format(name)


@pytest.mark.parametrize(("options", "has_gate"), [({"fail_below": 0}, True), ({}, False)])
def test_a_batch_takes_the_gate_of_its_comparisons(options, has_gate):
    start(planted.comparison(), **options).all_runs().update(batch=Batch.objects.create())
    filling.fill_gates(apps, None)
    assert Batch.objects.get().has_gate is has_gate
