"""Derives a run's report and stats, and its skill's status, after the run has ended.

None of it can hold up or undo a run, and all of it can be made again from the runs' own records.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils.text import slugify

from evals import documents
from evals.documents import UnreadableDocumentError
from evals.engine.storage.transactions import engine_transaction, lock, slow_transaction
from evals.files import write_atomically
from evals.kinds.comparison.history import measurements
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.stats import rebuild_stats, stats_of
from evals.kinds.stored_reports import run_report
from evals.kinds.triggers.plan import TriggersPlan
from evals.kinds.triggers.summary import TriggersSummary
from evals.models import Policy, Run, Skill, SkillStatus, StoredReport
from evals.plans.results import GATE_FAILED, PASSED
from evals.portfolio.advice import advise
from evals.portfolio.history import history_of, measured_runs, points_of
from evals.portfolio.standing import Standing
from evals.reports.report import Report

TREND_POINTS = 12

logger = logging.getLogger(__name__)
_catching_up = threading.Lock()


def refresh_run(run_id: str, **_: object) -> None:
    """Derive what follows from a run that has ended or been reopened. A repeat is harmless."""
    run = Run.objects.with_names().filter(pk=run_id, needs_refresh=True).first()
    if run is None:
        return
    # A run that has been reopened or has ended again meanwhile keeps its mark.
    unchanged = Run.objects.filter(pk=run.pk, ended_at=run.ended_at)
    with _faults_logged(f"run {run.id}"):
        _derive(run)
    if run.candidate and (run.counts_for_status or run.is_of_a_part or run.baseline):
        with _faults_logged(run.skill_name):
            refresh_status(run.candidate.skill)
    unchanged.update(needs_refresh=False)


def refresh_outdated() -> None:
    """Catch up on the runs whose process died before it could refresh them."""
    outdated = Run.objects.filter(needs_refresh=True).order_by("created_at")
    # A refresh may outlast several ticks, and each would queue to repeat it.
    if _catching_up.acquire(blocking=False):
        try:
            for run_id in list(outdated.values_list("pk", flat=True)):
                refresh_run(run_id)
        finally:
            _catching_up.release()


def rebuild() -> int:
    """Make all that is derived anew, and give the number of runs and skills that failed."""
    failures: list[str] = []
    for run_id in Run.objects.done().order_by("created_at").values_list("pk", flat=True):
        with _faults_logged(f"run {run_id}", failures):
            StoredReport.objects.filter(run=run_id).delete()
            _derive(Run.objects.with_names().get(pk=run_id))
    for skill in Skill.objects.all():
        with _faults_logged(skill.name, failures):
            refresh_status(skill)
    return len(failures)


def choose_main_model(model: str) -> None:
    """Have all advice go by this model, or with an empty name by each skill's first."""
    engine_transaction(Policy.objects.update_or_create)({"main_model": model}, pk=1)
    for skill in Skill.objects.all():
        with _faults_logged(skill.name):
            refresh_status(skill)


@slow_transaction
def refresh_status(skill: Skill, **_: object) -> None:
    """Work out the skill's line in the portfolio."""
    lock(Skill.objects.filter(pk=skill.pk))
    standing = Standing.of(skill)
    current, model = standing.current, standing.followed_model
    status = SkillStatus(skill=skill, description=current.description, listing=current.listing())
    status.findings = {name: documents.dump(each) for name, each in standing.by_model.items()}
    finding = standing.by_model.get(model)
    run = Run.objects.with_names().filter(pk=finding.run_id).first() if finding else None
    measured = alert = None
    if finding and run and (stats := stats_of(run)):
        measured = run, stats
        history = history_of(measured_runs(skill).filter(model=model)[:TREND_POINTS])
        status.trend = [documents.dump(point) for point in points_of(history)]
        status.run, status.strength = run, finding.effect.mean / finding.scale
        status.win_rate = stats.won / (stats.won + stats.lost + stats.tied)
        status.added_tokens, status.added_cost = stats.added_tokens, stats.added_cost
        # An alert about an older version says nothing about this one.
        alerts = skill.alerts.filter(dismissed_at=None, after__candidate__number=finding.version)
        alert = alerts.order_by("created_at").last()
    advice = advise(standing, measured, _latest_triggers(status), alert)
    status.advice, status.reason = advice.word, advice.reason
    status.evidence, status.urgency = advice.evidence, advice.urgency
    status.save()


def _derive(run: Run) -> None:
    if not run.has_report:
        return
    report = run_report(run)
    Run.objects.filter(pk=run.pk, ended_at=run.ended_at).update(headline=report.headline)
    if measurements().filter(pk=run.pk).exists():
        rebuild_stats(run)
    if settings.HISTORY_FOLDER and run.kind == ComparisonPlan.kind:
        _save_report(run, report)


def _save_report(run: Run, report: Report) -> None:
    """Scripts get a copy of each JSON report on disk. The database stays the truth."""
    skill = slugify(run.skill_name)[:80] or "skill"
    name = f"{skill}-{run.created_at:%Y%m%dT%H%M%S}-{run.id}.json"
    try:
        write_atomically(Path(settings.HISTORY_FOLDER, name), report.json())
    except OSError as error:
        logger.warning("Run %s is stored, but its history file is not: %s", run.id, error)


def _latest_triggers(status: SkillStatus) -> TriggersSummary | None:
    """A check of an older description says nothing about this one."""
    checks = Run.objects.filter(
        kind=TriggersPlan.kind,
        candidate__skill=status.skill,
        candidate__description=status.description,
        counts_for_status=True,
        exit_code__in=(PASSED, GATE_FAILED),
    )
    latest = checks.order_by("created_at").last()
    if latest and latest.candidate and latest.candidate.listing() == status.listing:
        with suppress(UnreadableDocumentError):
            summary = TriggersSummary.of(latest)
            return summary if summary.queries else None
    return None


@contextmanager
def _faults_logged(subject: str, failures: list[str] | None = None) -> Iterator[None]:
    """Trying again would not mend a fault, unless it is an outage, which is passed on."""
    try:
        yield
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        is_a_bug = not isinstance(error, UnreadableDocumentError)
        logger.warning("Could not sum up %s: %s", subject, error, exc_info=is_a_bug)
        if failures is not None:
            failures.append(subject)
