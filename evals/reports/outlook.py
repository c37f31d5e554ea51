"""What it would take to settle a run that has left its question open."""

from dataclasses import dataclass
from decimal import Decimal

from evals.numbers import counted, dollars
from evals.reports.summary import Summary
from judges.stopping import FURTHEST_ROUND_FORESEEN, Stop, is_settled, settling
from judges.verdicts import Verdict

_WHY_IT_STOPPED: dict[str, str] = {
    Stop.SETTLED: "It stopped once the gate was settled.",
    Stop.OUT_OF_REACH: "It stopped early, as the round limit would not have been enough.",
    Stop.ROUND_LIMIT: "It stopped at the round limit.",
    Stop.MAX_COST: "It stopped at the cost limit.",
}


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


def outlook(summary: Summary) -> Outlook | None:
    found, scale, gate = summary.assessment, summary.plan.scale, summary.plan.options.gate
    if summary.verdict is not Verdict.UNPROVEN or found.sample is None or found.effect is None:
        return None
    open_gate = None if is_settled(found.effect, scale, gate) else gate
    tasks, rounds = len(summary.tasks), summary.rounds
    more = settling(found.sample, scale, open_gate, tasks, rounds)

    def price(count: int | None, out_of: int) -> Decimal | None:
        worth = summary.total_use.cost_with_reuse
        return None if worth is None or count is None else worth * count / out_of

    return Outlook(
        *(more.more_rounds, price(more.more_rounds, rounds)),
        *(more.more_tasks, price(more.more_tasks, tasks)),
        summary.run.stopped_because,
        "the gate" if open_gate else "it",
    )
