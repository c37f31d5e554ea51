"""Work out a skill's line in the portfolio."""

from evals.engine.transactions import engine_transaction
from evals.models import Run, Skill, Standing
from evals.plans.estimate import tokens_in
from evals.plans.plan import Kind, Side
from evals.portfolio.advice import advise
from evals.portfolio.history import points_of, standing_runs
from evals.reports.choices import TriggerResults
from evals.reports.summary import Summary

TREND_POINTS = 12


@engine_transaction
def refresh_standing(skill: Skill) -> None:
    standing, _ = Standing.objects.get_or_create(skill=skill)
    runs = standing_runs(skill, TREND_POINTS)
    standing.run = run = runs[-1] if runs else None
    standing.trend = [point.model_dump(mode="json") for point in points_of(runs)]
    standing.strength = standing.win_rate = standing.added_tokens = standing.added_cost = None
    if run and run.candidate and run.effect:
        figures = run.tally.figures
        standing.strength = run.effect.mean / figures.scale
        standing.win_rate = figures.won / (figures.won + figures.lost + figures.tied)
        standing.added_cost = figures.added_cost
        standing.added_tokens = figures.added_tokens
        if standing.added_tokens is None:
            standing.added_tokens = _estimated_tokens(run)
    # A trigger check alone can bring a new description.
    spoken_for = Run.objects.done().filter(candidate__skill=skill, sets_standing=True)
    descriptions = spoken_for.order_by("created_at").values_list(
        "candidate__description", flat=True
    )
    standing.description = descriptions.last() or standing.description
    # An alert about an older version says nothing about this one.
    alerts = skill.alerts.filter(dismissed_at=None, after__candidate=run.candidate if run else None)
    triggers = _latest_triggers(skill, standing.description)
    advice = advise(run, triggers, alerts.order_by("created_at").last())
    standing.advice, standing.reason, standing.urgency = advice.word, advice.reason, advice.urgency
    standing.evidence = advice.evidence
    standing.save()


def _estimated_tokens(run: Run) -> int:
    arms = run.plan.agents.arms if run.plan.agents else run.plan.arms
    return tokens_in(arms[Side.CANDIDATE].system) - tokens_in(arms[Side.BASELINE].system)


def _latest_triggers(skill: Skill, description: str) -> TriggerResults | None:
    """A check of an older description says nothing about this one."""
    checks = Run.objects.filter(
        kind=Kind.TRIGGERS,
        candidate__skill=skill,
        candidate__description=description,
        sets_standing=True,
        exit_code=0,
    )
    latest = checks.order_by("created_at").last()
    return TriggerResults(Summary.of(latest)) if latest else None
