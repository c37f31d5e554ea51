"""Measures a stored skill again: its current version and suite, with the settings last used."""

from collections.abc import Sequence

from django.db.models import QuerySet

from evals.kinds.comparison.planning.request import Comparison, comparison_request
from evals.models import Run, Skill
from evals.plans.options import AUTO, JUDGE_TUNING, OptionError, Options
from evals.plans.rules import Rules
from evals.plans.work import RunRequest, SkippedSkill, Work

# These choices decide what a score means.
_KEPT = {
    *("judge_orders", "scoring", "runner", "max_tokens", "effort", "skill_target", "concurrency"),
    *JUDGE_TUNING,
    "simulator_model",
}
ASKED_ANEW = (
    *("model", "max_tokens", "effort", "judge_model"),
    *("runs", "max_rounds", "max_cost", "fresh", "concurrency"),
)


def options_of(run: Run) -> Options:
    judge = {"judge_model": run.judge} if run.judge else {"judge_provider": "none"}
    return Options.read(run.plan.options.model_dump(include=_KEPT) | judge | {"model": run.model})


def current_request(skill: Skill, options: Options, rules: Rules) -> RunRequest:
    """Only a skill that has been measured is measured again, so it has a suite."""
    comparison = Comparison(skill.current.read(), skill.suite_versions()[0].read())
    return comparison_request(comparison, options, rules)


def what_is_measured(skill: Skill) -> str:
    return f"{skill.current} on the {skill.suite_versions()[0]}"


def on_other_models(skills: QuerySet[Skill], options: Sequence[Options], rules: Rules) -> Work:
    """Ask to measure the skills on other models, each with its current version and suite."""
    work = Work()
    for skill in skills.filter(archived_at=None).order_by("name", "project"):
        if (run := skill.status.run) is None:
            reason = "It has never been measured against no skill."
            work.skipped.append(
                SkippedSkill(skill=skill.name, status="not-measured", reason=reason)
            )
            continue
        work.subjects.append(what_is_measured(skill))
        refusals = []
        for choices in options:
            asked = choices.model_dump(include=set(ASKED_ANEW), exclude_unset=True)
            if not run.judge:
                asked.pop("judge_model", None)
            # An effort was chosen for one model, and another may not take it.
            again = options_of(run).changed(**{"runs": AUTO, "effort": None} | asked)
            try:
                work.requests.append(current_request(skill, again, rules))
            except OptionError as error:
                if error.field == "model":
                    raise
                refusals.append(str(error))
        if reason := " ".join(dict.fromkeys(refusals)):
            work.skipped.append(
                SkippedSkill(skill=skill.name, status="not-measured", reason=reason)
            )
    return work
