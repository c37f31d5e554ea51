"""A pair's page also shows what each step sent to its model, and what came back unusable."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import F

from evals import documents
from evals.models import Call
from evals.models.texts import unpack
from evals.plans.plan import SIMULATING
from evals.providers.messages import Reply, Request
from evals.reports.evidence.pair import ArmEvidence, StepEvidence


@dataclass(frozen=True)
class Exchange:
    run_id: str
    # Only the step's first request is shown, as it was stored with its call.
    sent: Request | None
    calls: list[Call]

    @property
    def unusable_replies(self) -> list[Reply]:
        replies = [call.reply for call in self.calls if call.reply and not call.usable]
        return [documents.load(Reply, reply) for reply in unpack(replies)]

    @property
    def is_reused(self) -> bool:
        return any(call.paid_by_id != self.run_id for call in self.calls)


def with_exchanges(steps: Sequence[StepEvidence]) -> list[tuple[StepEvidence, Exchange]]:
    """An agent's later requests only repeat its transcript, so they are not loaded."""
    stored = [each.step for each in steps if each.step and not each.is_pruned]
    made = Call.objects.filter(steps__in=stored).annotate(step=F("steps")).order_by("created_at")
    calls: dict[int, list[Call]] = {}
    # The simulator's calls may be older than the answer's first, as the other arm shares them.
    for call in sorted(made.defer("request", "observations"), key=_is_the_simulators):
        calls.setdefault(call.step, []).append(call)
    firsts = Call.objects.filter(pk__in=[each[0].pk for each in calls.values()])
    requests = unpack(dict(firsts.values_list("pk", "request")))
    found = []
    for each in steps:
        own = calls.get(each.step.pk, []) if each.step else []
        request = requests[own[0].pk] if own else None
        sent = documents.load(Request, request) if request else None
        if isinstance(each, ArmEvidence) and each.error and not sent:
            sent = each.run.scored_plan.first_request(each.pair.task, each.side)
        found.append((each, Exchange(each.run.id, sent, own)))
    return found


def _is_the_simulators(call: Call) -> bool:
    return call.purpose == SIMULATING
