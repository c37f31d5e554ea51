"""An outlook says what it would take to settle a run that has left its question open."""

from dataclasses import dataclass, replace
from decimal import Decimal

from evals.kinds.comparison.reporting.summary import ComparisonSummary
from evals.numbers import counted, dollars
from evals.reports.usage import JUDGE, SIMULATOR
from judges.pairs import Side
from judges.stopping import FURTHEST_ROUND_FORESEEN, Gate, Stop, StoppingRule
from judges.verdicts import Verdict

_WHY_IT_STOPPED: dict[str, str] = {
    Stop.SETTLED: "It stopped once the gate was settled.",
    Stop.OUT_OF_REACH: "It stopped early, as the round limit would not have been enough.",
    Stop.ROUND_LIMIT: "It stopped at the round limit.",
    Stop.MAX_COST: "It stopped at the cost limit.",
}
# An open question passes `block-harm`, so it is not that gate which is left to settle.
_QUESTIONS = {None: "the verdict", Gate.BLOCK_HARM: "whether it does harm"}


@dataclass(frozen=True)
class Outlook:
    rounds: int | None
    rounds_cost: Decimal | None
    tasks: int | None
    tasks_cost: Decimal | None
    stopped_because: str
    # A gate can be settled while the verdict stays unproven.
    question: str

    def __str__(self) -> str:
        ways = [
            f"{counted(count, noun)} ({'cost unknown' if cost is None else dollars(cost)})"
            for count, noun, cost in (
                (self.rounds, "more round", self.rounds_cost),
                (self.tasks, "more task", self.tasks_cost),
            )
            if count
        ]
        advice = f"If the scores hold, about {' or '.join(ways)} would settle {self.question}."
        if not ways:
            advice = (
                f"Even {FURTHEST_ROUND_FORESEEN} rounds are unlikely to settle {self.question}."
            )
        return f"{_WHY_IT_STOPPED.get(self.stopped_because, '')} {advice}".strip()


def outlook(summary: ComparisonSummary) -> Outlook | None:
    found = summary.scores.assessment
    rule = StoppingRule(summary.plan.method.effect, summary.plan.scale, summary.plan.options.gate)
    if summary.verdict is not Verdict.UNPROVEN or found.sample is None or found.effect is None:
        return None
    if rule.is_settled(found.bounds):
        rule = replace(rule, gate=None)
    sample = found.sample
    for doubt in rule.open_doubts(found):
        if doubt.sample is None or rule.is_settled(found.doubts[doubt]):
            return None
        sample = doubt.sample
    # What a blind spot leaves open, only its fix can settle.
    needs_sight = rule.gate is Gate.PROVE_SAFE or abs(found.effect.mean) < rule.scale.margin
    if summary.blind_spots and needs_sight:
        return None
    tasks = len(summary.scores.tasks)
    rounds = summary.rounds
    more = rule.settling(sample, tasks, rounds)

    def price(count: int | None, out_of: int) -> Decimal | None:
        worth = summary.use_in_rounds(*Side, JUDGE, SIMULATOR).cost_with_reuse
        return None if worth is None or count is None else worth * count / out_of

    return Outlook(
        rounds=more.more_rounds,
        rounds_cost=price(more.more_rounds, rounds),
        tasks=more.more_tasks,
        tasks_cost=price(more.more_tasks, tasks),
        stopped_because=summary.run.stopped_because,
        question=_QUESTIONS.get(rule.gate, "the gate"),
    )
