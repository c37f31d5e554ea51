"""An alert says that an effect has dropped, and why."""

from django.utils import timezone

from evals.engine.storage.records import StoredRun
from evals.evidence.answer import Answered
from evals.kinds.comparison.setup import Setup
from evals.kinds.rematch.plan import rematch_plan
from evals.models import Alert, Run, alert_raised
from evals.numbers import points
from evals.plans.work import RunRequest
from evals.portfolio.refresh import refresh_status
from evals.providers.registry import display_name
from judges.drift import Cause, cause
from judges.pairs import Side
from judges.verdicts import Verdict

_EXPLANATIONS = {
    Cause.SKILL_GOT_WORSE: "The skill got worse: answers with it lose to the old ones.",
    Cause.MODEL_CAUGHT_UP: "The model caught up: answers without the skill beat the old ones.",
    Cause.BOTH: "Answers with the skill got worse, and answers without it better.",
    Cause.UNCLEAR: "Neither side clearly differs from its old answers; the judge may have changed.",
}
_UNFINISHED = "Not all the new answers could be judged against the old ones."
INCONCLUSIVE = ("", Verdict.INCOMPLETE)


def rematch(before: Run, now: Run, side: Side) -> RunRequest:
    """Ask for one arm's new answers to be judged against its old ones."""
    assert now.candidate is not None
    old, new = StoredRun(before).answers(Answered), StoredRun(now).answers(Answered)
    plan = rematch_plan(now.scored_plan, side, old, new)
    return RunRequest(plan, candidate=now.candidate.read())


def raise_alert(before: Run, now: Run, rematches: dict[str, str]) -> None:
    assert now.candidate is not None
    skill = now.candidate.skill
    verdicts = dict(Run.objects.filter(pk__in=rematches.values()).values_list("pk", "verdict"))
    found = [verdicts.get(rematches[side], "") for side in (Side.CANDIDATE, Side.BASELINE)]
    why = cause(*found)
    # An arm that was not judged may have changed too.
    is_whole = not any(verdict in INCONCLUSIVE for verdict in found)
    if is_whole:
        explanation = _EXPLANATIONS[why]
    elif why is Cause.UNCLEAR:
        explanation = _UNFINISHED
    else:
        explanation = f"{_EXPLANATIONS[why]} {_UNFINISHED}"
    message = (
        f"The effect of {skill} on {display_name(now.model)} fell from "
        f"{points(before.effect_mean)} to {points(now.effect_mean)}, in two fresh samples. "
        f"{explanation}{_other_changes(before, now)}"
    )
    alert = Alert.objects.create(
        skill=skill, cause=why, message=message, before=before, after=now, rematches=rematches
    )
    refresh_status(skill)
    alert_raised.send(Alert, alert=alert)


def _other_changes(before: Run, now: Run) -> str:
    differences = Setup.of(before).differences(Setup.of(now))
    return "".join(f" Meanwhile {each.clause}." for each in differences)


def dismiss(alert: Alert) -> None:
    alert.dismissed_at = alert.dismissed_at or timezone.now()
    alert.save(update_fields=["dismissed_at"])
    refresh_status(alert.skill)


def restore(alert: Alert) -> None:
    alert.dismissed_at = None
    alert.save(update_fields=["dismissed_at"])
    refresh_status(alert.skill)
