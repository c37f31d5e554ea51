"""Find out why an effect has dropped, and say so."""

from dataclasses import replace

from django.utils import timezone

from evals.engine.results import Answered
from evals.models import Alert, Run, Step, alert_raised
from evals.numbers import points
from evals.plans.checks import rematch_job
from evals.plans.job import Job
from evals.plans.plan import Side
from evals.portfolio.standing import refresh_standing
from evals.providers.registry import display_name
from evals.runners.answers import Answer
from judges.drift import Cause, cause
from judges.verdicts import Verdict

_EXPLANATIONS = {
    Cause.SKILL_GOT_WORSE: "The skill got worse: answers with it lose to the old ones.",
    Cause.MODEL_CAUGHT_UP: "The model caught up: answers without the skill beat the old ones.",
    Cause.BOTH: "Answers with the skill got worse, and answers without it better.",
    Cause.UNCLEAR: "Neither arm clearly differs from its old answers; the judge may have changed.",
}
_UNFINISHED = "Not all the new answers could be judged against the old ones."
NO_VERDICT = ("", Verdict.INCOMPLETE)


def rematch(before: Run, now: Run, side: Side) -> Job:
    """One arm's new answers against its old ones."""
    old, new = _answers(before, side), _answers(now, side)
    matches = []
    for index, number in sorted(old.keys() & new.keys()):
        task = now.plan.tasks[index]
        numbered = task.model_copy(update={"id": f"{task.id} ({number})"})
        matches.append((numbered, old[index, number], new[index, number]))
    assert now.candidate is not None
    return replace(rematch_job(now.plan, side, matches), candidate=now.candidate.read())


def raise_alert(before: Run, now: Run, rematches: dict[str, str]) -> None:
    assert now.candidate is not None
    skill = now.candidate.skill
    verdicts = dict(Run.objects.filter(pk__in=rematches.values()).values_list("pk", "verdict"))
    found = [verdicts.get(rematches[side], "") for side in (Side.CANDIDATE, Side.BASELINE)]
    why = cause(*found)
    # An arm that was not judged may have changed too.
    is_whole = not any(verdict in NO_VERDICT for verdict in found)
    known = [_EXPLANATIONS[why]] if is_whole or why is not Cause.UNCLEAR else []
    explanation = " ".join(known if is_whole else [*known, _UNFINISHED])
    message = (
        f"The effect of {skill} on {display_name(now.model)} fell from "
        f"{points(before.effect_mean)} to {points(now.effect_mean)}, in two fresh samples. "
        f"{explanation}"
    )
    alert = Alert.objects.create(
        skill=skill, cause=why, message=message, before=before, after=now, rematches=rematches
    )
    refresh_standing(skill)
    alert_raised.send(Alert, alert=alert)


def dismiss(alert: Alert) -> None:
    alert.dismissed_at = alert.dismissed_at or timezone.now()
    alert.save(update_fields=["dismissed_at"])
    refresh_standing(alert.skill)


def _answers(run: Run, side: Side) -> dict[tuple[int, int], Answer]:
    steps = run.steps.filter(kind=Step.Kind.ANSWER, side=side, state=Step.State.DONE)
    return {
        (index, number): Answered.model_validate(result).answer.model_copy(
            update={"transcript": ()}
        )
        for index, number, result in steps.values_list("pair__task_index", "pair__round", "result")
    }
