"""Advice is one word on what to do with a skill, and the reason for it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from evals.formats.suites.suite import FEWEST_TASKS
from evals.kinds.comparison.stats import Stats
from evals.kinds.triggers.summary import TriggersSummary
from evals.models import Alert, Run, SkillStatus
from evals.models.derived import NOT_MEASURED, Finding
from evals.numbers import counted, percent
from evals.plans.blind_spots import named
from evals.portfolio.pooling import Measured
from evals.portfolio.standing import Standing
from evals.providers.registry import display_name, is_local
from judges.drift import Cause
from judges.verdicts import Verdict

Word = SkillStatus.Advice

# Triggers need fixing once their interval is wholly on the wrong side of these.
GOOD_RECALL = 0.8
TOLERABLE_FALSE_TRIGGERS = 0.2
# With fewer queries, the interval is too narrow: it would condemn a description for one miss.
FEWEST_QUERIES = 5
_PROVEN = (Verdict.HELPS, Verdict.HURTS)
_CLAIMS: dict[str, str] = {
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
    standing: Standing,
    measured: Measured | None,
    triggers: TriggersSummary | None,
    alert: Alert | None,
) -> Advice:
    """`measured` is the largest run of the finding that the standing follows."""
    advice = Advice(Word.MEASURE_MORE, NOT_MEASURED, None, urgency=0)
    if measured:
        finding = standing.by_model[standing.followed_model]
        advice = _with_its_limits(_on_merit(finding, *measured), standing, finding)
    if alert and alert.cause != Cause.MODEL_CAUGHT_UP and advice.word is not Word.RETIRE:
        word = Word.MEASURE_MORE if alert.cause == Cause.UNCLEAR else Word.FIX
        return Advice(word, alert.message, alert.after, urgency=7)
    if advice.word not in (Word.KEEP, Word.MEASURE_MORE):
        return advice
    if loss := standing.head_to_head_loss():
        return _on_a_loss(loss, standing.current.number)
    return (triggers and _on_triggers(triggers)) or advice


def _with_its_limits(advice: Advice, standing: Standing, finding: Finding) -> Advice:
    """Say which version and model the advice is about. Another version's evidence neither keeps
    nor retires this one, and another model's does not retire it."""
    model, gaps = standing.followed_model, []
    if finding.version != standing.current.number:
        gaps.append(f"The current version, v{standing.current.number}, is not measured on it.")
    if standing.main_model not in ("", model):
        gaps.append(f"It is not measured on the team's model, {display_name(standing.main_model)}.")
    pooled = f", from {finding.runs} runs together" if finding.runs > 1 else ""
    basis = f"That is v{finding.version} on {display_name(model)}{pooled}."
    reason = " ".join([advice.reason, basis, *gaps, *_disagreements(standing, finding)])
    is_superseded = advice.word is Word.KEEP and not standing.answers_as_current(finding)
    if is_superseded or (gaps and advice.word is Word.RETIRE):
        return Advice(Word.MEASURE_MORE, reason, advice.evidence, urgency=2)
    return replace(advice, reason=reason)


def _disagreements(standing: Standing, followed: Finding) -> Iterator[str]:
    models_by_claim = defaultdict(list)
    for model, other in standing.by_model.items():
        is_unlike = other.verdict != followed.verdict
        if other.version == followed.version and is_unlike and other.verdict in _CLAIMS:
            models_by_claim[_CLAIMS[other.verdict]].append(display_name(model))
    if claims := [f"{claim} on {named(each)}" for claim, each in models_by_claim.items()]:
        opening = "Models disagree" if followed.verdict in _CLAIMS else "On other models"
        yield f"{opening}: it {', and '.join(claims)}."


def _on_a_loss(run: Run, current: int) -> Advice:
    assert run.candidate and run.baseline
    harm = "is worse than" if run.verdict == Verdict.HURTS else "breaks a task that works with"
    number = run.candidate.number
    same = "" if number == current else f" has the instructions of v{number}, which"
    reason = (
        f"The current version, v{current},{same} {harm} v{run.baseline.number} on "
        f"{display_name(run.model)}."
    )
    return Advice(Word.FIX, reason, run, urgency=4)


def _on_merit(finding: Finding, run: Run, stats: Stats) -> Advice:
    verdict, activation = finding.verdict, stats.activation
    doubt = _doubt(run, sum(bool(task.scored) for task in stats.tasks.values()))
    if activation and activation.is_mostly_missed and verdict not in _PROVEN:
        loaded = f"loaded it in only {activation}" if activation.loaded else "never loaded it"
        reason = f"{stats.setup.client} {loaded}. Mend its name and description."
        return Advice(Word.FIX, reason, run, urgency=5)
    if verdict is Verdict.HURTS:
        if finding.wins_some_task or doubt:
            where = f", and surely on {named(finding.worse_tasks)}" if finding.worse_tasks else ""
            caveat = f" But {doubt}." if run.blind_spots else ""
            return Advice(Word.FIX, f"It hurts on its suite{where}.{caveat}", run, urgency=6)
        reason = "It hurts, and won no task more often than it lost."
        return Advice(Word.RETIRE, reason, run, urgency=6)
    if finding.broken_tasks:
        return Advice(Word.FIX, f"It breaks {named(finding.broken_tasks)}.", run, urgency=4)
    if finding.worse_tasks:
        return Advice(Word.FIX, f"It does worse on {named(finding.worse_tasks)}.", run, urgency=4)
    if verdict is Verdict.HELPS:
        reason = f"It helps, though {doubt}." if doubt else "It helps on its suite."
        return Advice(Word.KEEP, reason, run, urgency=-1)
    if verdict is Verdict.UNPROVEN:
        return Advice(Word.MEASURE_MORE, _why_unproven(finding, run, stats), run, urgency=2)
    if doubt:
        return Advice(Word.MEASURE_MORE, f"It made no difference, but {doubt}.", run, urgency=2)
    reason = f"Its effect lies within ±{stats.margin:g}: the model does as well without it."
    if activation:
        reason = f"{stats.setup.client} loaded it in {activation}, and it did not help. {reason}"
    return Advice(Word.RETIRE, reason, run, urgency=3)


def _why_unproven(finding: Finding, run: Run, stats: Stats) -> str:
    if run.blind_spots:
        return f"Its run has a blind spot. {run.blind_spots[0].detail}"
    mean = finding.effect.mean
    if not finding.effect.low <= 0 <= finding.effect.high:
        way = "higher" if mean > 0 else "lower"
        return f"It scored {way}, but its run shows why that is no proof."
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
        share = f"only {percent(recall.share)}" if recall.share else "none"
        reason = f"Its description triggers on {share} of its queries."
    elif wrong and wrong.cases >= FEWEST_QUERIES and wrong.low > TOLERABLE_FALSE_TRIGGERS:
        reason = f"Its description triggers on {percent(wrong.share)} of the queries it should not."
    else:
        return None
    return Advice(Word.FIX, reason, triggers.run, urgency=5)
