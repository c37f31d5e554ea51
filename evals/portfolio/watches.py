"""A watch measures a skill again whenever it is due, and follows up a drop."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import Q
from django.utils import timezone

from evals import documents, services
from evals.documents import UnreadableDocumentError
from evals.engine.runs import control
from evals.engine.storage.transactions import engine_transaction, locked, slow_transaction
from evals.formats.findings import InputError
from evals.models import Run, Skill, Watch
from evals.plans.options import OptionError, Options
from evals.plans.work import Work
from evals.portfolio.alerts import INCONCLUSIVE, raise_alert, rematch
from evals.portfolio.remeasure import current_request, options_of
from evals.reports.summary import ScoredSummary
from evals.services import Origin
from judges.drift import has_dropped, rounds_for
from judges.pairs import Side

Stage = Watch.Stage

DAYS_IN_A_MONTH = 30
MOST_DAYS = 365


def check_work(skill: Skill, options: Options | None = None) -> Work:
    """A check has fresh answers and fixed rounds, as stopping when sure would bias the effect."""
    if skill.archived_at:
        raise OptionError("skill", f"{skill} is archived. Restore it before you watch it.")
    run = skill.status.run
    if run is None:
        raise OptionError("skill", f"Measure {skill} against no skill before you watch it.")
    rounds = rounds_for(skill.suite_versions()[0].task_count)
    options = (options or options_of(run)).changed(runs=rounds, fresh=True)
    return Work.single(current_request(skill, options, services.server_rules()))


def monthly_cost(skill: Skill, every_days: int) -> Decimal | None:
    """Estimate the checks alone. A drop costs up to two checks more to follow up."""
    cost = services.preview(check_work(skill)).estimate.cost
    return cost and cost * DAYS_IN_A_MONTH / every_days


@engine_transaction
def start_watching(skill: Skill, every_days: int, person: str) -> None:
    work = check_work(skill)
    services.check(work)
    options = documents.dump(work.plans[0].options)
    agreed = {"options": options, "every_days": every_days, "started_by": person}
    watch, _ = Watch.objects.update_or_create(
        agreed, agreed | {"due_at": timezone.now()}, skill=skill
    )
    if watch.stage != Stage.IDLE:
        # The check that is under way serves as the first, so a second click buys no second one.
        watch.due_at = _after_a_period(watch)
        watch.save()


@engine_transaction
def stop_watching(skill: Skill) -> None:
    """End the watch, and any check that it has under way."""
    if watch := _held(skill.pk):
        _cancel_check(watch, "It was cancelled, as the skill is no longer watched.")
        watch.delete()


@engine_transaction
def archive(skill: Skill) -> None:
    """Hide the skill. Its watch is kept, and rests."""
    if watch := _held(skill.pk):
        _cancel_check(watch, "It was cancelled, as the skill was archived.")
        watch.save()
    Skill.objects.filter(pk=skill.pk, archived_at=None).update(archived_at=timezone.now())


@engine_transaction
def restore(skill: Skill) -> None:
    """Its watch waits a whole period, as whoever restores a skill has not asked to spend."""
    watch = _held(skill.pk)
    if (
        Skill.objects.filter(pk=skill.pk).exclude(archived_at=None).update(archived_at=None)
        and watch
    ):
        watch.due_at = _after_a_period(watch)
        watch.save()


def advance_watches() -> None:
    open_ones = Q(due_at__lte=timezone.now()) | ~Q(stage=Stage.IDLE)
    watches = Watch.objects.filter(open_ones, skill__archived_at=None)
    for skill_id in list(watches.values_list("pk", flat=True)):
        _advance(skill_id)


@slow_transaction
def _advance(skill_id: int) -> None:
    watch = _held(skill_id)
    if watch is None or watch.skill.archived_at:
        return
    awaited, is_due = list(_awaited(watch)), watch.due_at <= timezone.now()
    if any(run.is_active or (run.is_resumable and not is_due) for run in awaited):
        return
    try:
        if watch.stage == Stage.IDLE:
            _begin_if_due(watch, is_due)
        else:
            _go_on(watch)
    except (InputError, OptionError, UnreadableDocumentError) as error:
        watch.stage, watch.problem = Stage.IDLE, str(error)
    watch.save()


def _held(skill_id: int) -> Watch | None:
    """The lock keeps two workers from both starting a check, and a stopped one from coming back."""
    return locked(Watch.objects.filter(pk=skill_id)).first()


def _cancel_check(watch: Watch, cause: str) -> None:
    for run in _awaited(watch):
        # It may have ended by itself.
        with suppress(control.RunStateError):
            control.cancel(run, cause)
    watch.stage = Stage.IDLE


def _after_a_period(watch: Watch) -> datetime:
    return timezone.now() + timedelta(days=watch.every_days)


def _awaited(watch: Watch) -> Iterator[Run]:
    if watch.stage == Stage.DIAGNOSING:
        yield from Run.objects.filter(pk__in=watch.rematches.values())
    elif watch.stage != Stage.IDLE and watch.latest:
        yield watch.latest


def _begin_if_due(watch: Watch, is_due: bool) -> None:
    # A run that is under way may bring a newer version or suite.
    measuring = Run.objects.filter(candidate__skill=watch.skill, counts_for_status=True)
    if is_due and not measuring.filter(status__in=Run.ACTIVE).exists():
        watch.due_at, watch.problem = _after_a_period(watch), ""
        _sample(watch, Stage.CHECKING)


def _go_on(watch: Watch) -> None:
    stage, watch.stage = watch.stage, Stage.IDLE
    before, now = watch.reference, watch.latest
    if now is None or now.verdict in INCONCLUSIVE:
        watch.problem = (now and (now.cause or now.headline)) or "Its run was deleted."
    elif before is None or before.input_hash != now.input_hash:
        # The skill or its suite has changed, so there is nothing like it to compare with.
        watch.reference = now
    elif stage == Stage.DIAGNOSING:
        raise_alert(before, now, watch.rematches)
        watch.reference = now
    elif _has_dropped(before, now):
        if stage == Stage.CHECKING:
            _sample(watch, Stage.CONFIRMING)
        else:
            started = {
                side: _start(watch, Work.single(rematch(before, now, side))) for side in Side
            }
            watch.rematches = {side: run.id for side, run in started.items()}
            watch.stage = Stage.DIAGNOSING


def _has_dropped(before: Run, now: Run) -> bool:
    old, new = (ScoredSummary.of(run).scores.assessment.sample for run in (before, now))
    return bool(old and new and has_dropped(old, new, now.scored_plan.scale))


def _sample(watch: Watch, stage: Watch.Stage) -> None:
    [request] = check_work(watch.skill, documents.load(Options, watch.options)).requests
    if reference := watch.reference:
        # While nothing else has changed, the judge is asked as it was for the reference.
        alike = request.plan.model_copy(update={"scorer": reference.scored_plan.scorer})
        if alike.input_hash() == reference.input_hash and alike.judge == request.plan.judge:
            request = replace(request, plan=alike)
    watch.latest = _start(watch, Work.single(request))
    watch.stage = stage


def _start(watch: Watch, work: Work) -> Run:
    job = services.submit(work, Origin(started_by=watch.started_by))
    return job.all_runs().get()
