"""Advice is one word on what to do with a skill, and the reason for it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from evals.formats.suite import FEWEST_TASKS
from evals.kinds.comparison.stats import Stats
from evals.kinds.triggers.summary import TriggersSummary
from evals.models import Alert, Run, SkillStatus
from evals.models.derived import NOT_MEASURED
from evals.numbers import counted, percent
from evals.plans.blind_spots import named
from evals.portfolio.standing import Measurement, Standing
from evals.providers.registry import display_name, is_local
from judges.broken_tasks import lost_beyond_chance
from judges.drift import Cause
from judges.verdicts import Verdict

Word = SkillStatus.Advice

# Triggers need fixing once their interval is wholly on the wrong side of these.
GOOD_RECALL = 0.8
TOLERABLE_FALSE_TRIGGERS = 0.2
# With fewer queries, the interval is too narrow: it would condemn a description for one miss.
FEWEST_QUERIES = 5
# Chance alone may get a task blamed at most this often.
FALSE_BLAME = 0.05
_PROVEN = (Verdict.HELPS, Verdict.HURTS)
_FINDINGS: dict[str, str] = {
    Verdict.HELPS: "helps",
    Verdict.HURTS: "hurts",
    Verdict.NO_EFFECT: "makes no real difference",
}


@dataclass(frozen=True)
class Advice:
    word: SkillStatus.Advice
    reason: str
    evidence: Run | None
    # The portfolio shows the most urgent first.
    urgency: int


def advise(
    standing: Standing, stats: Stats | None, triggers: TriggersSummary | None, alert: Alert | None
) -> Advice:
    """`stats` are those of the measurement that the standing follows."""
    followed = standing.followed
    advice = Advice(Word.MEASURE_MORE, NOT_MEASURED, None, urgency=0)
    if followed and stats:
        advice = _with_its_limits(_on_merit(followed.run, stats), standing, followed)
    if alert and alert.cause != Cause.MODEL_CAUGHT_UP and advice.word is not Word.RETIRE:
        word = Word.MEASURE_MORE if alert.cause == Cause.UNCLEAR else Word.FIX
        return Advice(word, alert.message, alert.after, urgency=7)
    if advice.word not in (Word.KEEP, Word.MEASURE_MORE):
        return advice
    if loss := standing.head_to_head_loss():
        return _on_a_loss(loss)
    return (triggers and _on_triggers(triggers)) or advice


def _with_its_limits(advice: Advice, standing: Standing, followed: Measurement) -> Advice:
    """Say which version and model the advice is about, and retire nothing on another's evidence."""
    model, gaps = display_name(followed.run.model), []
    if followed.version != standing.current:
        gaps.append(f"The current version, v{standing.current.number}, is not measured on it.")
    if standing.main_model not in ("", followed.run.model):
        gaps.append(f"It is not measured on the team's model, {display_name(standing.main_model)}.")
    basis = f"That is v{followed.version.number} on {model}."
    reason = " ".join([advice.reason, basis, *gaps, *_disagreements(standing, followed)])
    if gaps and advice.word is Word.RETIRE:
        return Advice(Word.MEASURE_MORE, reason, advice.evidence, urgency=2)
    return replace(advice, reason=reason)


def _disagreements(standing: Standing, followed: Measurement) -> Iterator[str]:
    models_by_finding = defaultdict(list)
    for model, other in standing.by_model.items():
        is_unlike = other.run.verdict != followed.run.verdict
        if other.version == followed.version and is_unlike and other.run.verdict in _FINDINGS:
            models_by_finding[_FINDINGS[other.run.verdict]].append(display_name(model))
    if findings := [f"{finding} on {named(each)}" for finding, each in models_by_finding.items()]:
        opening = "Models disagree" if followed.run.verdict in _FINDINGS else "On other models"
        yield f"{opening}: it {', and '.join(findings)}."


def _on_a_loss(run: Run) -> Advice:
    assert run.candidate and run.baseline
    harm = "is worse than" if run.verdict == Verdict.HURTS else "breaks a task that works with"
    reason = (
        f"The current version, v{run.candidate.number}, {harm} v{run.baseline.number} on "
        f"{display_name(run.model)}."
    )
    return Advice(Word.FIX, reason, run, urgency=4)


def _on_merit(run: Run, stats: Stats) -> Advice:
    effects = {name: task.effect for name, task in stats.tasks.items() if task.effect is not None}
    hurt = sorted(
        (name for name in effects if effects[name] <= -stats.margin), key=effects.__getitem__
    )
    tallies = {name: task.tally for name, task in stats.tasks.items()}
    helps_somewhere = any(effect >= stats.margin for effect in effects.values())
    doubt = _doubt(run, len(effects))
    activation = stats.activation
    if activation and activation.is_mostly_missed and run.verdict not in _PROVEN:
        loaded = f"loaded it in only {activation}" if activation.loaded else "never loaded it"
        reason = f"{stats.setup.client} {loaded}. Mend its name and description."
        return Advice(Word.FIX, reason, run, urgency=5)
    if run.verdict == Verdict.HURTS:
        if helps_somewhere or doubt:
            return Advice(
                Word.FIX, f"It hurts, most of all on {named(hurt or [*effects])}.", run, urgency=6
            )
        return Advice(Word.RETIRE, "It hurts, and improves no task.", run, urgency=6)
    if run.broken_tasks:
        return Advice(Word.FIX, f"It breaks {named(run.broken_tasks)}.", run, urgency=4)
    if always_lost := lost_beyond_chance(tallies, FALSE_BLAME):
        return Advice(Word.FIX, f"It lost every round of {named(always_lost)}.", run, urgency=4)
    if run.verdict == Verdict.HELPS:
        reason = f"It helps, though {doubt}." if doubt else "It helps on its suite."
        return Advice(Word.KEEP, reason, run, urgency=-1)
    if run.verdict == Verdict.UNPROVEN:
        return Advice(Word.MEASURE_MORE, _why_unproven(run, stats), run, urgency=2)
    if doubt:
        return Advice(Word.MEASURE_MORE, f"It made no difference, but {doubt}.", run, urgency=2)
    reason = f"Its effect lies within ±{stats.margin:g}: the model does as well without it."
    if activation:
        reason = f"{stats.setup.client} loaded it in {activation}, and it did not help. {reason}"
    return Advice(Word.RETIRE, reason, run, urgency=3)


def _why_unproven(run: Run, stats: Stats) -> str:
    if run.blind_spots:
        return f"Its run has a blind spot. {run.blind_spots[0].detail}"
    mean = run.effect_mean or 0
    if abs(mean) < stats.margin:
        return "Its effect is too close to call."
    return f"It may {'help' if mean > 0 else 'hurt'}, but that is not proven."


def _doubt(run: Run, tasks: int) -> str:
    """Say why the run is too slight a ground for retiring a skill."""
    if run.blind_spots:
        return f"its run has {counted(len(run.blind_spots), 'blind spot')}"
    if tasks < FEWEST_TASKS:
        return f"on only {counted(tasks, 'task')}"
    if run.suite and run.suite.unreviewed:
        return "on a suite that nobody has reviewed"
    if is_local(run.model):
        return "only on a tiny local model"
    return "" if run.judge else "only as far as assertions can tell"


def _on_triggers(triggers: TriggersSummary) -> Advice | None:
    recall = triggers.recall
    wrong = triggers.false_triggers
    if recall and recall.cases >= FEWEST_QUERIES and recall.high < GOOD_RECALL:
        reason = f"Its description triggers on only {percent(recall.share)} of its queries."
    elif wrong and wrong.cases >= FEWEST_QUERIES and wrong.low > TOLERABLE_FALSE_TRIGGERS:
        reason = f"Its description triggers on {percent(wrong.share)} of the queries it should not."
    else:
        return None
    return Advice(Word.FIX, reason, triggers.run, urgency=5)
