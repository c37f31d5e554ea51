"""What the records add to an estimate: what earlier runs used, and which limit is near."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import ROUND_UP, Decimal
from statistics import fmean
from typing import Any

from django.db.models import Count, Exists, F, IntegerField, Max, Min, OuterRef, Sum
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Cast
from django.utils import timezone

from evals.documents import UnreadableDocumentError
from evals.engine.calls.budget import budgets, dearest_call
from evals.engine.calls.reuse import REUSED_FOR, StepCall
from evals.engine.storage.records import PARTY
from evals.models import Call, Policy, Run, Step
from evals.numbers import dollars
from evals.plans.estimate import Estimate
from evals.plans.plan import PLAN_TYPES, Plan
from evals.plans.precedents import EarlierPair, EarlierRun, Precedents, Use
from evals.plans.results import StepKind
from judges.stopping import Stop

LATEST_CALLS = 200
FEWEST_CALLS = 3
# Reading an earlier run takes about as long as estimating one, so large work reads fewer.
MOST_RUNS_OF_A_SKILL = 10
TASKS_WORTH_READING = 1000
RUNS_OF_ANY_SKILL = 3
FEWEST_ROUNDS_READ = 3
# A limit that is advised allows for a cost this many times the likely one.
ROOM_FOR_ERROR = Decimal("1.25")
# An effect of this share of its scale is a clear one.
CLEAR_EFFECT = 1 / 3

_OWN_ENDINGS = (Stop.SETTLED, Stop.OUT_OF_REACH, Stop.ROUND_LIMIT, Stop.BLIND_SPOT)
_TOKENS = {
    "input_tokens": F("call__input_tokens"),
    "output_tokens": F("call__output_tokens"),
    **{
        name: Cast(KeyTextTransform(name, KeyTransform("usage", "call__reply")), IntegerField())
        for name in ("cache_read_tokens", "cache_write_tokens")
    },
}


def precedents_for(plans: Sequence[Plan]) -> Precedents:
    earlier = []
    for run in _runs_to_go_by(plans):
        with suppress(UnreadableDocumentError):
            earlier.append(_read(run, max(plan.options.most_rounds for plan in plans)))
    return Precedents(earlier, usual_reply_tokens)


def usual_reply_tokens(model: str, purpose: str) -> int | None:
    """Count reasoning too. Give None until the model has made enough calls for this purpose."""
    # The first condition lets the database use the index. A call with no input went unreported.
    calls = Call.objects.filter(purpose__gt="", model=model, purpose=purpose, input_tokens__gt=0)
    latest = calls.order_by("-created_at").values_list("output_tokens", flat=True)[:LATEST_CALLS]
    return round(fmean(latest)) if len(latest) >= FEWEST_CALLS else None


def likely_overruns(
    plans: Sequence[Plan], estimate: Estimate, policy: Policy, *, from_ci: bool
) -> Iterator[str]:
    least, likely = estimate.least_cost, estimate.likely_cost
    if not least or not likely:
        return
    # The last call must still be able to reserve the most that it could cost.
    reserved = dearest_call(estimate.largest_calls, policy)
    enough = dollars((ROOM_FOR_ERROR * likely + reserved).quantize(Decimal("0.01"), ROUND_UP))

    def fate(left: Decimal, in_later_rounds: str) -> str:
        if reserved > left:
            return f"one call reserves up to {dollars(reserved)}, so the run is likely to pause"
        outcome = "is likely to pause" if least + reserved > left else in_later_rounds
        return (
            f"the estimate is {dollars(likely)}, and the last call reserves up to "
            f"{dollars(reserved)} more, so the run {outcome}"
        )

    # The runs of a batch share one limit.
    if (limit := Decimal(str(plans[0].options.max_cost or 0))) and likely + reserved > limit:
        # Automatic rounds end with a verdict at a cost limit, once the first one is paid for.
        yield (
            f"The cost limit is {dollars(limit)}, but {fate(limit, 'may stop early')}. "
            f"A limit of {enough} should be enough."
        )
    rooms = (each.room() for each in budgets(policy, from_ci=from_ci))
    room = min(rooms, key=lambda each: each.left, default=None)
    if room and likely + reserved > room.left:
        outcome = fate(room.left, "may pause")
        yield f"{room}, but {outcome}. It needs about {enough}. {room.limit.remedy}"


def _runs_to_go_by(plans: Sequence[Plan]) -> list[Run]:
    """Give each skill's latest runs, and then the latest of any skill on the same models."""
    # A search's trials are comparisons too.
    shapes = {type(plan) for plan in plans}
    kinds = [kind for kind, base in PLAN_TYPES.items() if any(issubclass(s, base) for s in shapes)]
    runs = Run.objects.filter(
        kind__in=kinds,
        model__in={plan.model for plan in plans},
        steps_closed__gt=0,
        pruned_at=None,
    )
    runs = runs.exclude(status__in=Run.ACTIVE).order_by("-created_at")
    tasks = sum(len(plan.tasks) for plan in plans)
    most = max(1, min(MOST_RUNS_OF_A_SKILL, TASKS_WORTH_READING // max(tasks, 1)))
    subjects = {plan.subject for plan in plans}
    of_the_skills = runs.filter(candidate__skill__name__in=subjects)
    counts, chosen = Counter[str](), []
    for run_id, name in of_the_skills.values_list("pk", "candidate__skill__name"):
        counts[name] += 1
        chosen += [run_id] if counts[name] <= most else []
    others = runs.exclude(pk__in=chosen)[:RUNS_OF_ANY_SKILL] if subjects - set(counts) else ()
    return [*runs.filter(pk__in=chosen), *others]


def _read(run: Run, rounds: int) -> EarlierRun:
    has_ended_by_itself = run.has_report and run.stopped_because in _OWN_ENDINGS
    lift = None
    if run.effect_mean is not None and run.effect_scale:
        lift = run.effect_mean / run.effect_scale / CLEAR_EFFECT
    pairs = _whole_pairs(run, max(rounds, FEWEST_ROUNDS_READ))
    return EarlierRun(run.plan, pairs, run.pairs.count() if has_ended_by_itself else None, lift)


def _whole_pairs(run: Run, rounds: int) -> list[EarlierPair]:
    """Give those with both answers. A call that both arms took counts for the first to take it."""
    in_the_pair = OuterRef("step__pair")
    undone = Step.objects.filter(state__in=(*Step.OPEN, Step.State.FAILED))
    unfinished = undone.filter(pair=in_the_pair, kind=StepKind.ANSWER)
    in_these_rounds = undone.filter(run=run, pair__round__lte=rounds)
    unjudged = set(in_these_rounds.values_list("pair__task_index", "pair__round"))
    taken = StepCall.objects.filter(
        call=OuterRef("call"), step__pair=in_the_pair, pk__lt=OuterRef("pk")
    )
    links = StepCall.objects.filter(~Exists(unfinished), ~Exists(taken), step__run=run)
    rows: Iterable[Mapping[str, Any]] = (
        links.filter(step__pair__round__lte=rounds)
        .values(task=F("step__pair__task_index"), round=F("step__pair__round"), party=PARTY)
        .annotate(
            count=Count("call"),
            smallest=Min("call__input_tokens"),
            largest=Max("call__input_tokens"),
            oldest=Min("call__created_at"),
            **{name: Sum(each, default=0) for name, each in _TOKENS.items()},
        )
    )
    uses: dict[tuple[int, int], dict[str, Use]] = defaultdict(dict)
    oldest: dict[tuple[int, int], datetime] = {}
    unreported = set()
    for row in rows:
        place = row["task"], row["round"]
        tokens = {name: row[name] for name in _TOKENS}
        uses[place][row["party"]] = Use(row["count"], tokens, row["largest"])
        oldest[place] = min(row["oldest"], oldest.get(place, row["oldest"]))
        if not row["smallest"]:
            unreported.add(place)
    since = timezone.now() - REUSED_FOR
    return [
        EarlierPair(*place, by_party, oldest[place] > since, place not in unjudged)
        for place, by_party in uses.items()
        if place not in unreported
    ]
