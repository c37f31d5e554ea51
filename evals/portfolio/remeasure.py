"""Measure a stored skill again, as it was last measured."""

from collections.abc import Sequence

from django.db.models import QuerySet

from evals.models import Run, Skill
from evals.plans.comparison import Comparison
from evals.plans.job import Job, Jobs, SkippedSkill
from evals.plans.options import AUTO, OptionError, Options
from evals.plans.planning import comparison_job
from evals.runners.rules import Rules

# The choices that decide what a score means.
_KEPT = {"judge_orders", "scoring", "runner", "max_tokens", "skill_target", "concurrency"}
ASKED_ANEW = ("model", "max_tokens", "runs", "max_rounds", "max_cost", "fresh", "concurrency")


def options_of(run: Run) -> Options:
    judge = {"judge_model": run.judge} if run.judge else {"judge_provider": "none"}
    return Options.read(run.plan.options.model_dump(include=_KEPT) | judge | {"model": run.model})


def job_again(run: Run, options: Options, rules: Rules) -> Job:
    assert run.candidate and run.suite
    return comparison_job(Comparison(run.candidate.read(), run.suite.read()), options, rules)


def on_other_models(skills: QuerySet[Skill], options: Sequence[Options], rules: Rules) -> Jobs:
    """Each skill keeps its version, suite and judge, so that only the model differs."""
    found = Jobs()
    for skill in skills.filter(archived_at=None).order_by("name"):
        if (run := skill.standing.run) is None:
            reason = "It has never been measured against no skill."
            found.left_out.append(
                SkippedSkill(skill=skill.name, status="not-measured", reason=reason)
            )
            continue
        for choices in options:
            asked = choices.model_dump(include=set(ASKED_ANEW), exclude_unset=True)
            again = options_of(run).changed(**{"runs": AUTO} | asked)
            try:
                found.jobs.append(job_again(run, again, rules))
            except OptionError as error:
                if error.field == "model":
                    raise
                left = SkippedSkill(skill=skill.name, status="not-measured", reason=str(error))
                found.left_out.append(left)
    return found
