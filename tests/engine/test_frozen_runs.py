"""A run keeps the prompts and the method that it began with, whatever later code brings."""

from dataclasses import replace

import pytest

from evals.engine.runs import control
from evals.kinds.comparison.planning import request
from evals.models import Run
from evals.models.runs import plan_of
from judges import methods, pairwise
from judges.scorers import pairwise as pairwise_scorer
from judges.scores import Scale
from judges.statistics import Effect
from tests.support.planted import acting
from tests.support.runs import as_json, evaluate, summary_of, work

pytestmark = pytest.mark.django_db(transaction=True)


def topped_up(run):
    control.add_rounds(run, 1, Run.SERVER)
    work()
    return summary_of(run)


ALWAYS_HURTS = replace(methods.METHODS[methods.LATEST_METHOD], effect=lambda *_: Effect(-2, -3, -1))


def test_new_judge_instructions_reach_only_new_runs(provider, monkeypatch):
    provider.respond = acting()
    old = evaluate().run
    monkeypatch.setitem(pairwise.INSTRUCTIONS, 99, f"{pairwise.INSTRUCTIONS[1]} MARK")
    newer = old.plan.scorer.model_copy(update={"prompt_variant": 99})
    monkeypatch.setattr(pairwise_scorer.PairwiseScorer, "create", lambda *_, **__: newer)

    topped_up(old)
    assert not any("MARK" in seen.system for seen in provider.requests)
    assert evaluate().run.input_hash != old.input_hash
    assert "MARK" in provider.requests[-1].system


def test_a_new_method_decides_only_new_runs(provider, monkeypatch):
    provider.respond = acting()
    old = evaluate().run
    monkeypatch.setitem(methods.METHODS, 99, ALWAYS_HURTS)
    monkeypatch.setattr(request, "LATEST_METHOD", 99)

    assert topped_up(old).verdict == "helps"
    assert evaluate().verdict == "hurts"


def test_a_retuned_level_changes_no_figure_of_a_finished_run(provider, monkeypatch):
    provider.respond = acting()
    old = evaluate(gate="prove-help", runs=2)
    before = as_json(old)
    monkeypatch.setattr(pairwise_scorer, "PAIRWISE", Scale(limit=3, margin=0.5, level=1e-9))
    plan_of.cache_clear()

    assert as_json(summary_of(Run.objects.get())) == before
    assert evaluate(gate="prove-help", runs=2).verdict == "unproven"


def test_a_report_gives_the_stored_verdict_and_not_a_recomputed_one(provider, monkeypatch):
    provider.respond = acting()
    run = evaluate(gate="block-harm", runs=2).run
    monkeypatch.setitem(methods.METHODS, methods.LATEST_METHOD, ALWAYS_HURTS)

    report = as_json(summary_of(run))

    assert report["verdict"] == "helps"
    assert report["gate"]["passed"]
