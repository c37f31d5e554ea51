"""Says why a result that the scores seem to show is not claimed."""

from collections.abc import Callable, Iterator

from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.numbers import counted, point_range, points
from judges.doubts import Doubt, Ground
from judges.naming import opening_with
from judges.pairs import Side
from judges.statistics import Effect
from judges.stopping import Gate
from judges.verdicts import Verdict, verdict_of

# Each has the claim for a withdrawn `helps`, and for a withdrawn `hurts`.
_CLAIMS = {
    Ground.LOST_PAIRS: (
        "{candidate} scored higher, but the unscored pairs could undo that",
        "{candidate} scored lower, but the unscored pairs could undo that",
    ),
    Ground.DENIED_ARM: (
        "{candidate} scored higher, but the other side lacked something that it needed",
        "{candidate} scored lower, but lacked something that it needed",
    ),
    Ground.LENGTH: (
        "{candidate} scored higher, but may win only by writing more",
        "{candidate} scored lower, but may lose only by writing less",
    ),
}


def withdrawn_claim(summary: ComparisonSummary) -> str:
    """Give the headline's claim, with a place for `{candidate}`, if a doubt has changed it."""
    found, scale = summary.scores.assessment, summary.scores.scale
    if found.effect is None:
        return ""
    seen, at_equal_length = verdict_of(found.effect, scale), found.effect_at_equal_length
    if found.shows_harm and seen is not Verdict.HURTS:
        return "{candidate} writes more, and at equal length it scores lower"
    if seen is Verdict.HELPS and at_equal_length and at_equal_length.high <= scale.margin:
        return "{candidate} wins by writing more, and by little or nothing else"
    overturning = [doubt for doubt, own in found.doubts.items() if _matters(summary, doubt, own)]
    if seen not in (Verdict.HELPS, Verdict.HURTS) or not overturning:
        return ""
    return _CLAIMS[overturning[0].ground][seen is Verdict.HURTS]


def notes_on_doubts(summary: ComparisonSummary) -> Iterator[str]:
    if summary.verdict is Verdict.INCOMPLETE:
        return
    for doubt, own in summary.scores.assessment.doubts.items():
        if _matters(summary, doubt, own):
            yield _explained(doubt, own, summary.plan.label_of)


def _matters(summary: ComparisonSummary, doubt: Doubt, own: Effect) -> bool:
    effect, scale = summary.scores.assessment.effect, summary.scores.scale
    if effect is None:
        return False

    def findings(interval: Effect) -> tuple[Verdict, bool]:
        return verdict_of(interval, scale), Gate.PROVE_SAFE.passes(interval, scale)

    return findings(effect) != findings(doubt.widening(effect, own)) or own.high < 0 <= effect.high


def _explained(doubt: Doubt, own: Effect, label_of: Callable[[Side], str]) -> str:
    pairs, effect = counted(doubt.pairs, "pair"), f"{points(own.mean)} ({point_range(own)})"
    match doubt.ground:
        case Ground.LOST_PAIRS:
            return (
                f"What {label_of(doubt.flattered)} did may be why {pairs} went unscored. With each "
                f"as its full loss, the effect is {effect}. Mend the cause, and retry them."
            )
        case Ground.DENIED_ARM:
            rest = (
                f"Without those, the effect is {effect}" if doubt.sample else "No other was scored"
            )
            denied = label_of(doubt.flattered.other)
            return f"In {pairs} {denied} lacked something that it needed. {rest}."
    longer = "longer" if doubt.flattered is Side.CANDIDATE else "shorter"
    return (
        f"{opening_with(label_of(Side.CANDIDATE))} is mostly {longer}, and this run's scores lean "
        f"towards the longer answer. At equal length the effect is {effect}. Read some, to see "
        "whether the longer one gives more that is needed. Assertions and hidden tests are not "
        "swayed by length."
    )
