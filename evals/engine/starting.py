"""Turn a plan into a run and its steps."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from evals.engine.database import exclusively
from evals.engine.leases import lease_end
from evals.engine.storing import store_skill, store_suite
from evals.models import FrozenPlan, Pair, Run, Step
from evals.plans.comparison import Comparison
from evals.plans.options import OptionError
from evals.plans.plan import Plan, Side
from evals.providers.registry import provider_of


@dataclass(frozen=True)
class Origin:
    owner: str = Run.SERVER
    started_by: str = ""
    commit: str = ""
    branch: str = ""

    def __post_init__(self) -> None:
        for field, longest in (("commit", 100), ("branch", 255)):
            if len(value := getattr(self, field)) > longest or not value.isprintable():
                raise OptionError(field, f"Give at most {longest} printable characters.")


@exclusively
def start_run(comparison: Comparison, plan: Plan, origin: Origin) -> Run:
    plan.check_ready()
    # The baseline first, so that two new versions are numbered in the order they were named.
    baseline = store_skill(comparison.baseline) if comparison.baseline else None
    candidate = store_skill(comparison.candidate)
    run = Run.objects.create(
        candidate=candidate,
        baseline=baseline,
        suite=store_suite(candidate.skill, comparison.suite),
        model=plan.model,
        judge=plan.judge or "",
        concurrency=plan.options.concurrency,
        owned_until=lease_end(),
        **asdict(origin),
    )
    FrozenPlan.objects.create(run=run, data=plan.model_dump(mode="json"))
    for _ in range(plan.options.runs):
        add_round(run)
    run.refresh_from_db()
    return run


def add_round(run: Run) -> None:
    plan = run.plan
    run.rounds += 1
    run.save(update_fields=["rounds"])
    pairs = Pair.objects.bulk_create(
        Pair(run=run, task_index=index, round=run.rounds) for index in plan.places
    )
    Step.objects.bulk_create(step for pair in pairs for step in _steps(plan, pair))


def _steps(plan: Plan, pair: Pair) -> Iterator[Step]:
    judged = plan.judged_sides(pair.task_index, pair.round)
    for kind, sides, model, state in (
        (Step.Kind.ANSWER, list(Side), plan.model, Step.State.READY),
        (Step.Kind.JUDGEMENT, judged, plan.judge or "", Step.State.WAITING),
    ):
        for side in sides:
            provider = provider_of(model).name
            yield Step(
                run_id=pair.run_id, pair=pair, kind=kind, side=side, provider=provider, state=state
            )
