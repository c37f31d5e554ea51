"""The one thing to do next with a skill, as a control that does it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, Subquery

from evals.batches.search.state import KINDS_OF_A_SEARCH
from evals.formats.suites.suite import FEWEST_TASKS
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.generation.plan import DraftPlan
from evals.kinds.table import title_of
from evals.kinds.triggers.plan import TriggersPlan
from evals.models import Policy, Run, Skill, SkillStatus, SkillVersion, SuiteVersion, Watch
from evals.models.derived import Finding
from evals.models.skills import CURRENT_FIRST
from evals.numbers import counted
from evals.plans.results import NO_VERDICT
from evals.providers.registry import display_name
from judges.verdicts import Verdict
from skilleval_web.pages.controls import Control, button, link
from skilleval_web.pages.current_versions import going_back

Advice = SkillStatus.Advice


@dataclass(frozen=True)
class NextStep:
    control: Control | None
    # This says what the advice does not: where things stand, or what the control will do.
    note: str = ""
    alternatives: tuple[Control, ...] = ()
    # A list shows only the steps that are due.
    is_due: bool = True

    @property
    def addresses(self) -> list[str]:
        """A page need not offer these a second time."""
        return [each.address for each in (self.control, *self.alternatives) if each]


@dataclass(frozen=True)
class _Facts:
    status: SkillStatus
    current: SkillVersion
    # A new run would take this.
    suite: SuiteVersion | None
    # This is the current version's latest run, of any kind.
    latest: Run | None
    evidence: Run | None
    is_watched: bool
    team_model: str

    def measuring(self, label: str = "", **choices: object) -> Control:
        number = self.current.number
        return link(label or f"Measure v{number}", "measure", self.status.pk, number, **choices)


def next_steps(statuses: Collection[SkillStatus]) -> list[NextStep]:
    """Give one for each status, by the same few queries however many there are."""
    of_the_skill = SkillVersion.objects.filter(skill=OuterRef("pk")).order_by(*CURRENT_FIRST)
    suites = SuiteVersion.objects.filter(suite__skill=OuterRef("pk")).order_by(*CURRENT_FIRST)
    runs = Run.objects.filter(candidate=OuterRef("current_id")).order_by("-created_at")
    rows = (
        Skill.objects.filter(pk__in=[each.pk for each in statuses])
        .annotate(current_id=Subquery(of_the_skill.values("pk")[:1]))
        .values(
            "pk",
            "current_id",
            suite_id=Subquery(suites.values("pk")[:1]),
            latest_id=Subquery(runs.values("pk")[:1]),
            is_watched=Exists(Watch.objects.filter(skill=OuterRef("pk"))),
        )
    )
    ids = {row["pk"]: row for row in rows}
    versions = SkillVersion.objects.defer("manifest").in_bulk(r["current_id"] for r in rows)
    revisions = SuiteVersion.objects.defer("manifest").in_bulk(r["suite_id"] for r in rows)
    run_ids = [*(r["latest_id"] for r in rows), *(each.evidence_id for each in statuses)]
    known_runs, team_model = Run.objects.with_names().in_bulk(run_ids), Policy.current().main_model

    def step_of(status: SkillStatus) -> NextStep:
        row = ids.get(status.pk)
        # The skill may have been deleted between the queries.
        if not (row and (current := versions.get(row["current_id"]))):
            return NextStep(None)
        suite, latest = revisions.get(row["suite_id"]), known_runs.get(row["latest_id"])
        evidence = known_runs.get(status.evidence_id)
        return _step(
            _Facts(status, current, suite, latest, evidence, row["is_watched"], team_model)
        )

    return [step_of(status) for status in statuses]


def _step(facts: _Facts) -> NextStep:
    status, latest = facts.status, facts.latest
    if status.skill.archived_at:
        restore = button("Restore", "archive-skill", status.pk, restore="")
        return NextStep(restore, "It is archived, so the portfolio hides it.")
    advised = _on_advice(facts, facts.evidence) if facts.evidence else _towards_a_verdict(facts)
    if latest and (step := _on_a_run(facts, latest)):
        others = (advised.control,) if advised.control and not latest.is_active else ()
        return replace(step, alternatives=others)
    return advised


def _on_a_run(facts: _Facts, run: Run) -> NextStep | None:
    if run.kind in KINDS_OF_A_SEARCH:
        title, page = "A search for an edit", ("batch", run.batch_id)
    else:
        title, page = f"“{title_of(run)}”", ("run", run.id)
    if run.is_active:
        return NextStep(link("Follow it", *page), f"{title} is under way.")
    if run.status == Run.Status.PAUSED:
        return NextStep(link("See why it stopped", *page), f"{title} is paused.")
    # A failure leads the page only while it is what keeps this version from a verdict.
    finding = facts.status.finding
    is_measured = finding and finding.version == facts.current.number
    is_on_the_way = run.kind == (ComparisonPlan if facts.suite else DraftPlan).kind
    has_failed = run.status == Run.Status.FAILED or run.exit_code == NO_VERDICT
    if has_failed and is_on_the_way and not is_measured:
        return NextStep(link("See what went wrong", *page), f"{title} ended without a result.")
    return None


def _towards_a_verdict(facts: _Facts) -> NextStep:
    skill, suite = facts.status.skill, facts.suite
    if suite is None:
        return NextStep(
            link("Draft tasks", "draft", skill.pk),
            "It needs tasks to be measured on. A model can draft them for you to read.",
            (link("Upload it with tasks of your own", "upload", project=skill.project),),
        )
    tasks = counted(suite.task_count, "task")
    if suite.unreviewed:
        return NextStep(
            link("Read the tasks", "suite", suite.pk), f"Its suite of {tasks} awaits review."
        )
    return NextStep(facts.measuring(), f"It has {tasks}, and is ready to be measured.")


def _on_advice(facts: _Facts, evidence: Run) -> NextStep:
    status, current, finding = facts.status, facts.current, facts.status.finding
    if evidence.kind == TriggersPlan.kind:
        edit = link("Edit the description", "edit-skill", status.pk, current.number)
        return NextStep(edit, "A model chooses a skill by its name and description alone.")
    if better := evidence.baseline:
        numbers = {"a": better.number, "b": current.number}
        return NextStep(
            going_back(f"Go back to v{better.number}", better, current),
            alternatives=(link("See what changed", "compare-versions", status.pk, **numbers),),
        )
    if status.advice == Advice.KEEP:
        watch = None if facts.is_watched else link("Watch…", "watch", status.pk)
        note = "Nothing needs doing. A watch measures it on a schedule, and tells you of a drop."
        return NextStep(watch, note if watch else "Nothing needs doing.", is_due=False)
    if finding is None or finding.version != current.number:
        note = f"See whether v{current.number}, the current version, does better."
        return NextStep(facts.measuring(), note if status.advice == Advice.FIX else "")
    if status.advice == Advice.RETIRE:
        note = "Archiving hides it here and keeps its results. Your own copies stay as they are."
        return NextStep(button("Archive it", "archive-skill", status.pk), note)
    if status.advice == Advice.FIX:
        edit = link("Edit it", "edit-skill", status.pk, current.number)
        if finding.blind_spots:
            return NextStep(link("Fix the blind spot", "run", evidence.id), alternatives=(edit,))
        return NextStep(edit)
    return _measuring_more(facts, finding, evidence)


def _measuring_more(facts: _Facts, finding: Finding, evidence: Run) -> NextStep:
    suite = facts.suite
    if facts.team_model not in ("", evidence.model):
        model = display_name(facts.team_model)
        return NextStep(facts.measuring(f"Measure on {model}", model=model))
    if finding.blind_spots:
        return NextStep(link("Fix the blind spot", "run", evidence.id))
    if suite and suite.pk != evidence.suite_id and not suite.unreviewed:
        note = "The evidence is from another suite or revision than the current one."
        return NextStep(facts.measuring(), note)
    if suite and suite.unreviewed:
        return _towards_a_verdict(facts)
    if suite and suite.task_count < FEWEST_TASKS:
        note = f"A suite needs {FEWEST_TASKS} tasks or more to say much."
        return NextStep(link("Add tasks", "suite", suite.pk), note)
    if finding.verdict is Verdict.UNPROVEN:
        note = "More rounds or more tasks may settle it."
        return NextStep(link("Measure more", "run", evidence.id), note)
    return NextStep(facts.measuring("Measure again", fresh="on"))
